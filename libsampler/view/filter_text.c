/* A view's filters in words, for headings and for the message when nothing is selected. */
#include "profile/summary.h"
#include "view/names/names.h"
#include "view/patterns.h"
#include "view/text.h"
#include "view/view_internals.h"

static void describe_patterns(GString *out, const char *option, const GPtrArray *patterns)
{
    if (patterns->len == 0)
        return;
    g_autofree char *text = patterns_text(patterns);
    g_string_append_printf(out, " --%s '%s'", option, text);
}

static void describe_selection(GString *out, const struct view_options *options)
{
    describe_patterns(out, "thread", options->threads);
    for (unsigned i = 0; i < options->pids->len; i++)
        g_string_append_printf(out, " --pid %d", g_array_index(options->pids, int32_t, i));
    describe_patterns(out, "zone", options->zones);
    if (options->has_time)
        g_string_append_printf(
            out, " --time %s..%s", options->from_ns ? text_duration(options->from_ns).text : "",
            options->to_ns == UINT64_MAX ? "" : text_duration(options->to_ns).text);
}

char *view_describe_filters(const struct view *view)
{
    GString *out = g_string_new(NULL);
    describe_selection(out, view->options);
    describe_patterns(out, "root", view->options->root);
    describe_patterns(out, "focus", view->options->focus);
    describe_patterns(out, "ignore", view->options->ignore);
    return g_strchug(g_string_free(out, false));
}

/* A function whose whole name has what --root or --focus did not find in any short one, or NULL. */
static const char *near_miss(const struct view *view)
{
    const GPtrArray *lists[] = {view->options->root, view->options->focus};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        const char *found = NULL;
        bool matched = false;
        for (uint32_t i = 0; i < VIEW_COUNT(view, frame) && !matched; i++) {
            const struct view_frame *frame = VIEW_AT(view, frame, i);
            matched = view_frame_matches(view, i, lists[list]);
            if (!found && view_symbol_of(view, frame) &&
                patterns_match(lists[list], frame->full_name))
                found = frame->full_name;
        }
        if (found && !matched)
            return found;
    }
    return NULL;
}

static char *remedy_for_filters(const struct view *view)
{
    if (!view->internals->selected_samples)
        return g_strdup(view->options->zones->len
                            ? "'sprof zones' lists the zones"
                            : "'sprof info' gives the threads, the processes and the run's length");
    const char *whole = near_miss(view);
    if (!whole)
        return g_strdup("'sprof report --flat --all' lists the functions");
    g_autofree char *name = name_shorten(whole);
    return g_strdup_printf("patterns go by short names, such as %s for %s", name, whole);
}

char *view_why_empty(const struct view *view)
{
    if (view->recorded.samples == 0 && profile_summarize(view->profile).wall_ns == 0)
        return g_strdup(
            "The profile has no samples, because recording never began: --paused waits for "
            "sprof_start or 'sprof ctl PID resume', and --delay must be shorter than the run.");
    if (view->recorded.samples == 0 && view->measure != MEASURE_TIME)
        return g_strdup_printf("The profile has no samples of '%s'.", view_measure_name(view));
    if (view->recorded.samples == 0)
        return g_strdup("The profile has no samples. For a short program use 'sprof run "
                        "--min-samples 1000' or a higher rate (-F 10000); for one that waits, "
                        "--clock wall.");
    g_autofree char *filters = view_describe_filters(view);
    g_autofree char *remedy = remedy_for_filters(view);
    g_autofree char *reason =
        g_strdup_printf("None of the %s samples is selected by %s; %s.",
                        text_count(view->recorded.samples).text, filters, remedy);
    return text_safe(reason, true);
}
