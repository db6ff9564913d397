#include "view/view.h"

#include "view/selection.h"
#include "view/view_internals.h"

/* What each of the profile's traces has within --time. */
static struct amount *amounts_in_time(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct amount *amounts = g_new0(struct amount, PROFILE_COUNT(profile, trace));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, event); i++) {
        struct profile_event event = *PROFILE_AT(profile, event, i);
        if (clip_event(view->options, profile, &event))
            amount_add(&amounts[event.trace],
                       (struct amount){.samples = event.samples, .weight = event.weight});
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
        if (source->measure != view->measure)
            continue;
        struct view_trace trace = {.source = i, .amount = amount_of(source)};
        amount_add(&view->recorded, trace.amount);
        if (in_time)
            trace.amount = in_time[i];
        bool in_zone = source->zone == NO_INDEX ? !view->options->zones->len : zones[source->zone];
        if (!threads[source->thread] || !in_zone || (!trace.amount.samples && !trace.amount.weight))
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
        .measure = view_options_measure(options, profile),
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
    *event = (struct view_event){
        source.time_ns, trace, {.samples = source.samples, .weight = source.weight}};
    return true;
}

const char *view_short_name(const struct view *view, uint32_t frame)
{
    return frames_short_name(view->internals->frames, frame);
}

bool view_frame_matches(const struct view *view, uint32_t frame, const GPtrArray *patterns)
{
    return frames_match(view->internals->frames, frame, patterns);
}
