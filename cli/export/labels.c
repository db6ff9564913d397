#include "cli/export/labels.h"

#include "view/text.h"

char *label_text(const char *text)
{
    GString *label = g_string_new(NULL);
    text_append_safe(label, text ?: "", true);
    /* These two are UTF-8, but XML forbids them. */
    g_string_replace(label, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(label, "\xef\xbf\xbf", "\\uffff", 0);
    return g_string_free(label, false);
}

GStrv label_frames(const struct view *view)
{
    GStrv labels = g_new0(char *, VIEW_COUNT(view, frame) + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        g_autofree char *placed = NULL;
        if (frame->line && frame->short_path)
            placed = g_strdup_printf("%s (%s:%u)", frame->name, frame->short_path, frame->line);
        labels[i] = label_text(placed ?: frame->name);
    }
    return labels;
}

GStrv label_zones(const struct profile *profile)
{
    GStrv labels = g_new0(char *, PROFILE_COUNT(profile, zone) + 1);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone); i++)
        labels[i] = label_text(PROFILE_AT(profile, zone, i)->name);
    return labels;
}

char *label_profile(const struct profile *profile)
{
    return label_text(PROFILE_COUNT(profile, run) ? PROFILE_AT(profile, run, 0)->command : NULL);
}

char *label_process(const struct profile *profile, uint32_t process)
{
    const struct profile_process *row = PROFILE_AT(profile, process, process);
    int rank = PROFILE_AT(profile, run, row->run)->rank;
    g_autofree char *name = label_text(row->name);
    return rank < 0 ? g_strdup(name) : g_strdup_printf("%s, rank %d", name, rank);
}

char *label_total(const struct view *view)
{
    return g_strdup_printf(
        "%s sample%s, %s %s", text_count(view->total.samples).text,
        text_plural(view->total.samples), text_amount(view_unit(view), view->total.weight).text,
        view_is_wall(view) ? "of threads' wall time" : measure_phrase(view->measure, SAMPLING_CPU));
}

const char *mode_name(enum sample_mode mode)
{
    static const char *const names[SAMPLE_MODES] = {
        [MODE_USER] = "user", [MODE_SYSCALL] = "syscall", [MODE_FAULT] = "fault"};
    return names[mode];
}

const char *state_name(enum thread_state state)
{
    static const char *const names[THREAD_STATES] = {[STATE_RUNNING] = "running",
                                                     [STATE_LOCK] = "lock",
                                                     [STATE_SLEEP] = "sleep",
                                                     [STATE_IO] = "io",
                                                     [STATE_RUNNABLE] = "runnable"};
    return names[state];
}

GPtrArray *zone_path(const struct profile *profile, uint32_t zone)
{
    GPtrArray *names = g_ptr_array_new();
    for (; zone != NO_INDEX; zone = PROFILE_AT(profile, zone, zone)->parent)
        g_ptr_array_insert(names, 0, (char *)PROFILE_AT(profile, zone, zone)->name);
    return names;
}
