#include "report/view.h"

#include "report/patterns.h"
#include "report/selection.h"
#include "report/text.h"
#include "report/view_internals.h"

/* What each of the profile's traces has within --time. */
static struct amount *amounts_in_time(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct amount *amounts = g_new0(struct amount, PROFILE_COUNT(profile, trace));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, event); i++) {
        struct profile_event event = *PROFILE_AT(profile, event, i);
        if (clip_event(view->options, profile, &event))
            amount_add(&amounts[event.trace], (struct amount){event.samples, event.weight_ns});
    }
    return amounts;
}

static void select_traces(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree bool *threads = selected_threads(view->options, profile);
    g_autofree bool *zones = selected_zones(view->options, profile);
    g_autofree struct amount *in_time = view->options->has_time ? amounts_in_time(view) : NULL;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *source = PROFILE_AT(profile, trace, i);
        struct view_trace trace = {.source = i, .amount = {source->samples, source->weight_ns}};
        amount_add(&view->recorded, trace.amount);
        if (in_time)
            trace.amount = in_time[i];
        bool in_zone = source->zone == NO_INDEX ? !view->options->zones->len : zones[source->zone];
        if (!threads[source->thread] || !in_zone ||
            (!trace.amount.samples && !trace.amount.weight_ns))
            continue;
        g_array_append_val(view->trace_table, trace);
        view->internals->selected_samples += trace.amount.samples;
    }
}

struct view *view_create(const struct profile *profile, const struct view_options *options)
{
    struct view *view = g_new(struct view, 1);
    *view = (struct view){
        .profile = profile,
        .options = options,
        .frame_table = g_array_new(false, false, sizeof(struct view_frame)),
        .node_table = g_array_new(false, false, sizeof(struct view_node)),
        .trace_table = g_array_sized_new(false, false, sizeof(struct view_trace),
                                         PROFILE_COUNT(profile, trace)),
        .internals = g_new0(struct view_internals, 1),
    };
    view->internals->frames = frames_create(view);
    view->internals->trace_of_source = index_array_new(PROFILE_COUNT(profile, trace));
    select_traces(view);
    view_build_stacks(view);
    if (options->recursion == RECURSION_FOLD)
        view_fold_recursion(view);
    return view;
}

void view_destroy(struct view *view)
{
    if (!view)
        return;
    frames_destroy(view->internals->frames);
    g_free(view->internals->trace_of_source);
    g_free(view->internals);
    g_array_unref(view->frame_table);
    g_array_unref(view->node_table);
    g_array_unref(view->trace_table);
    g_free(view);
}

void view_stack(const struct view *view, uint32_t node, GArray *frames)
{
    g_array_set_size(frames, VIEW_AT(view, node, node)->depth + 1);
    for (uint32_t depth = frames->len; depth-- > 0; node = VIEW_AT(view, node, node)->parent)
        g_array_index(frames, uint32_t, depth) = VIEW_AT(view, node, node)->frame;
}

bool view_event(const struct view *view, uint32_t index, struct view_event *event)
{
    struct profile_event source = *PROFILE_AT(view->profile, event, index);
    uint32_t trace = view->internals->trace_of_source[source.trace];
    if (trace == NO_INDEX || !clip_event(view->options, view->profile, &source))
        return false;
    *event = (struct view_event){source.time_ns, trace, {source.samples, source.weight_ns}};
    return true;
}

bool view_frame_matches(const struct view *view, uint32_t frame, const GPtrArray *patterns)
{
    return frames_match(view->internals->frames, frame, patterns);
}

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

char *view_why_empty(const struct view *view)
{
    if (view->recorded.samples == 0)
        return g_strdup("The profile has no samples. For a short program use 'sprof run "
                        "--min-samples 1000' or a higher rate (-F 10000); for one that waits, "
                        "--clock wall.");
    g_autofree char *filters = view_describe_filters(view);
    const char *remedy = view->internals->selected_samples
                             ? "'sprof report --flat --all' lists the functions"
                         : view->options->zones->len
                             ? "'sprof zones' lists the zones"
                             : "'sprof info' gives the threads, the processes and the run's length";
    g_autofree char *why =
        g_strdup_printf("None of the %s samples is selected by %s; %s.",
                        text_count(view->recorded.samples).text, filters, remedy);
    return text_safe(why, true);
}
