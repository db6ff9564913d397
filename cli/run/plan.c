#include "cli/run/plan.h"

#include "cli/common/messages.h"
#include "format/output_path.h"

#include <string.h>

#define SHORTEST_ROTATION_NS (NS_PER_SECOND / 10)

int plan_check(const struct plan *plan, const struct command *command)
{
    struct error_text error_text;
    bool has_event = plan->event != NO_EVENT;
    if (g_strcmp0(plan->settings.output, "-") == 0)
        return wrong_call(command, "a profile cannot go to stdout; give -o a file");
    if (plan->rotate_ns && plan->is_series)
        return wrong_call(command, "--rotate splits one run, and --repeat and --min-samples "
                                   "join several; choose one");
    if (plan->rotate_ns && plan->rotate_ns < SHORTEST_ROTATION_NS)
        return wrong_call(command, "--rotate takes 100ms or more");
    if (has_event && plan->settings.clock == SAMPLING_WALL)
        return wrong_call(command, "--event samples in place of a clock; leave out --clock wall");
    if (plan->view && plan->view->layout == LAYOUT_LOCKS && plan->settings.clock != SAMPLING_WALL)
        return wrong_call(command, "only wall time shows waits for locks; add --clock wall");
    if (has_event && plan->engine == ENGINE_SIGNAL)
        return wrong_call(command, "only the perf engine has events; leave out --engine signal");
    if (plan->arguments && (has_event || plan->engine == ENGINE_PERF) &&
        plan->settings.timer != TIMER_AUTO)
        return wrong_call(command, "--timer is for the signal engine; leave it out");
    if (plan->settings.heap && (has_event || plan->engine == ENGINE_PERF))
        return wrong_call(command, "the heap is recorded from inside a program, so only by 'sprof "
                                   "run' with the signal engine");
    if (!settings_check(&plan->settings, &error_text))
        return wrong_call(command, "%s", error_text.text);
    return STATUS_OK;
}

int plan_choose_output(struct plan *plan, int pid)
{
    /* Ranks that shared one name would push each other's profiles out. */
    const char *given = plan->settings.output ?: DEFAULT_OUTPUT;
    bool needs_rank = plan->has_fellow_ranks && !strstr(given, "%r") && !strstr(given, "%p");
    g_autofree char *pattern = g_strconcat(given, needs_rank ? ".%r" : "", NULL);
    struct error_text error_text;
    if (output_path_expand(pattern, pid, plan->output, &error_text) &&
        output_check(plan->output, &error_text))
        return STATUS_OK;
    note("%s", error_text.text);
    return STATUS_RUN_FAILED;
}

static void do_without_perf(struct plan *plan, const char *refusal)
{
    struct program *program = &plan->program;
    note("%s", refusal);
    if (plan->event != NO_EVENT) {
        g_free(program->obstacle);
        program->obstacle = g_strdup_printf("%s runs unsampled", program->path);
        program->no_preload = true;
    } else if (!program->obstacle) {
        note("sampling with the signal engine instead");
    }
}

int plan_choose_engine(struct plan *plan)
{
    enum measure shown;
    if (plan->view && plan->view->measure && measure_find(plan->view->measure, &shown))
        plan->settings.heap |= measure_is_heap(shown);
    struct program *program = &plan->program;
    bool was_asked_for = plan->engine == ENGINE_PERF || plan->event != NO_EVENT;
    bool is_needed = plan->engine == ENGINE_AUTO && program->reason_for_perf;
    plan->engine = ENGINE_SIGNAL;
    /* The kernel takes its events off a program that gains privileges. */
    if ((!was_asked_for && !is_needed) || (program->obstacle && !program->reason_for_perf)) {
        program->no_preload |= plan->event != NO_EVENT;
        return STATUS_OK;
    }
    g_autoptr(GError) error = NULL;
    const struct perf_request request = outside_request(&plan->settings, plan->event);
    if (!perf_access_check(&request, &(struct perf_access){0}, &error)) {
        if (error->code == PERF_ERROR_NO_EVENT) {
            note("%s", error->message);
            return STATUS_RUN_FAILED;
        }
        do_without_perf(plan, error->message);
        return STATUS_OK;
    }
    if (!was_asked_for)
        note("%s %s, so it is sampled from outside, by the perf engine", program->path,
             program->reason_for_perf);
    if (plan->settings.heap)
        note("its heap cannot be seen from there, and is not recorded");
    plan->settings.heap = false;
    plan->engine = ENGINE_PERF;
    g_clear_pointer(&program->obstacle, g_free);
    program->no_preload = true;
    return STATUS_OK;
}
