#include "cli/page/tasks.h"

#include "view/selection.h"

static bool *threads_to_show(const struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree bool *selected = selected_threads(view->options, profile);
    bool *shown = g_new0(bool, PROFILE_COUNT(profile, thread) + 1);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++)
        shown[PROFILE_AT(profile, trace, i)->thread] = true;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_event); i++)
        shown[PROFILE_AT(profile, zone_event, i)->thread] = true;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++)
        shown[i] &= selected[i];
    return shown;
}

static void put_thread(json_stream *json, const struct profile_thread *thread, uint32_t process)
{
    json_open_object(json, NULL);
    json_put_label(json, "name", thread->name);
    json_put_integer(json, "tid", thread->tid);
    json_put_integer(json, "process", process);
    json_close(json);
}

static void put_process(json_stream *json, const struct profile *profile, uint32_t index)
{
    const struct profile_process *process = PROFILE_AT(profile, process, index);
    json_open_object(json, NULL);
    json_put_label(json, "name", process->name);
    json_put_label(json, "command", process->command);
    json_put_integer(json, "pid", process->pid);
    json_put_known(json, "rank", PROFILE_AT(profile, run, process->run)->rank, -1);
    if (process->unsampled)
        json_put_text(json, "obstacle", obstacle_text(process->obstacle));
    json_close(json);
}

static uint32_t number_process(GArray *processes, uint32_t *numbers, uint32_t process)
{
    if (numbers[process] == NO_INDEX) {
        numbers[process] = processes->len;
        g_array_append_val(processes, process);
    }
    return numbers[process];
}

uint32_t *page_tasks_put(json_stream *json, const struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree bool *shown = threads_to_show(view);
    g_autofree uint32_t *process_numbers = index_array_new(PROFILE_COUNT(profile, process));
    g_autoptr(GArray) processes = g_array_new(false, false, sizeof(uint32_t));
    uint32_t *numbers = index_array_new(PROFILE_COUNT(profile, thread));
    json_open_array(json, "threads");
    for (uint32_t i = 0, count = 0; i < PROFILE_COUNT(profile, thread); i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        if (!shown[i])
            continue;
        numbers[i] = count++;
        put_thread(json, thread, number_process(processes, process_numbers, thread->process));
    }
    json_close(json);

    bool takes_all = !view->options->threads->len && !view->options->pids->len;
    for (uint32_t i = 0; takes_all && i < PROFILE_COUNT(profile, process); i++)
        if (PROFILE_AT(profile, process, i)->unsampled)
            number_process(processes, process_numbers, i);
    json_open_array(json, "processes");
    for (guint i = 0; i < processes->len; i++)
        put_process(json, profile, g_array_index(processes, uint32_t, i));
    json_close(json);
    return numbers;
}
