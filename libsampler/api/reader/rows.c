/* A profile's tables, as the structs of the public header. */
#include "api/reader/snapshot.h"

#include "profile/summary.h"
#include "view/view.h"
#include "view/zone_summary.h"

#include <errno.h>

_Static_assert(SPROF_STATE_LOCK == (int)STATE_LOCK && SPROF_STATE_SLEEP == (int)STATE_SLEEP &&
                   SPROF_STATE_IO == (int)STATE_IO && SPROF_STATE_RUNNABLE == (int)STATE_RUNNABLE &&
                   SPROF_CLOCK_WALL == (int)SAMPLING_WALL,
               "the public enums are the format's");

/* A frame's id is its node plus one, above its distance from the node's innermost inlined call. */
enum { INLINE_BITS = 16 };

static uint64_t innermost_id(uint32_t node)
{
    return node == NO_INDEX ? 0 : ((uint64_t)node + 1) << INLINE_BITS;
}

static const GArray *summaries_of(sprof_profile *snapshot)
{
    if (!snapshot->zone_summaries)
        snapshot->zone_summaries = zone_summaries(snapshot->profile, ZONES_BY_NAME, NULL);
    return snapshot->zone_summaries;
}

void snapshot_forget_rows(sprof_profile *snapshot)
{
    snapshot->summary.size = 0;
    g_clear_pointer(&snapshot->traces, g_array_unref);
    g_clear_pointer(&snapshot->events, g_array_unref);
    g_clear_pointer(&snapshot->stack_of_trace, g_free);
}

int snapshot_select_measure(sprof_profile *snapshot, const char *name,
                            struct error_text *error_text)
{
    g_autoptr(view_options) options = view_options_create();
    g_autoptr(GError) error = NULL;
    if (!view_options_set(options, "measure", name, &error) ||
        !view_options_fit(options, snapshot->profile, &error)) {
        set_error_text(error_text, "%s", error->message);
        return -ENOENT;
    }
    snapshot_forget_rows(snapshot);
    snapshot->measure = view_options_measure(options, snapshot->profile);
    return 0;
}

static void find_rows(sprof_profile *snapshot)
{
    const struct profile *profile = snapshot->profile;
    snapshot->traces = g_array_new(false, false, sizeof(uint32_t));
    snapshot->events = g_array_new(false, false, sizeof(uint32_t));
    snapshot->stack_of_trace = index_array_new(PROFILE_COUNT(profile, trace));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure == snapshot->measure && trace->samples)
            snapshot->stack_of_trace[i] = g_array_append_val(snapshot->traces, i)->len - 1;
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, event); i++)
        if (snapshot->stack_of_trace[PROFILE_AT(profile, event, i)->trace] != NO_INDEX)
            g_array_append_val(snapshot->events, i);
}

static uint64_t time_in(const sprof_profile *snapshot, uint64_t weight)
{
    return snapshot->measure == MEASURE_TIME ? weight : 0;
}

static bool get_measure(const struct profile *profile, uint64_t index, struct sprof_measure *row)
{
    measure_set measures = profile_measures(profile);
    for (; measures && index; index--)
        measures &= measures - 1;
    if (!measures)
        return false;
    enum measure measure = __builtin_ctz(measures);
    *row = (struct sprof_measure){.name = measure_name(measure, profile_clock(profile)),
                                  .unit = unit_name(measure_unit(measure))};
    return true;
}

static bool get_summary(sprof_profile *snapshot, struct sprof_summary *row)
{
    const struct profile *profile = snapshot->profile;
    if (!snapshot->summary.size) {
        struct profile_summary summary = profile_summarize_measure(profile, snapshot->measure);
        snapshot->summary = (struct sprof_summary){
            .size = sizeof *row,
            .clock = (enum sprof_clock)summary.clock,
            .rate_hz = summary.asked_hz,
            .samples = summary.samples,
            .lost_samples = summary.lost_samples,
            .weight_ns = time_in(snapshot, summary.weight),
            .wall_ns = summary.wall_ns,
            .cpu_ns = summary.cpu_ns,
            .stack_count = snapshot->traces->len,
            .sample_count = snapshot->events->len,
            .zone_count = summaries_of(snapshot)->len,
            .zone_event_count = PROFILE_COUNT(profile, zone_event),
            .measure = measure_name(summary.measure, summary.clock),
            .unit = unit_name(measure_unit(summary.measure)),
            .weight = summary.weight,
            .standard_error = sqrt(summary.variance),
        };
    }
    *row = snapshot->summary;
    return true;
}

static bool get_stack(const sprof_profile *snapshot, uint64_t index, struct sprof_stack *row)
{
    const struct profile *profile = snapshot->profile;
    if (index >= snapshot->traces->len)
        return false;
    const struct profile_trace *trace =
        PROFILE_AT(profile, trace, g_array_index(snapshot->traces, uint32_t, index));
    const struct profile_thread *thread = PROFILE_AT(profile, thread, trace->thread);
    *row = (struct sprof_stack){
        .pid = PROFILE_AT(profile, process, thread->process)->pid,
        .tid = thread->tid,
        .thread = thread->name,
        .zone = trace->zone == NO_INDEX ? NULL : PROFILE_AT(profile, zone, trace->zone)->name,
        .samples = trace->samples,
        .weight_ns = time_in(snapshot, trace->weight),
        .weight = trace->weight,
        .innermost = innermost_id(trace->node),
        .state = trace->state,
        .complete = trace->end == WALK_COMPLETE,
    };
    return true;
}

static uint64_t runtime_address(sprof_profile *snapshot, const struct profile_location *location)
{
    if (!snapshot->from_this_process)
        return 0;
    if (!snapshot->load_biases)
        snapshot->load_biases = find_load_biases(snapshot->profile);
    uint64_t bias = g_array_index(snapshot->load_biases, uint64_t, location->module);
    return bias == NOT_LOADED ? 0 : bias + location->address;
}

static bool get_frame(sprof_profile *snapshot, uint64_t id, struct sprof_frame *row)
{
    const struct profile *profile = snapshot->profile;
    uint64_t index = (id >> INLINE_BITS) - 1, outwards = id & ((1 << INLINE_BITS) - 1);
    if (index >= PROFILE_COUNT(profile, node))
        return false;
    const struct profile_node *node = PROFILE_AT(profile, node, index);
    const struct profile_location *location = PROFILE_AT(profile, location, node->location);
    if (outwards && outwards >= location->frame_count)
        return false;

    struct profile_frame frame = {0};
    if (location->frame_count)
        frame = *PROFILE_AT(profile, frame,
                            location->first_frame + location->frame_count - 1 - outwards);
    *row = (struct sprof_frame){
        .caller = outwards + 1 < location->frame_count ? id + 1 : innermost_id(node->parent),
        .function = frame.function,
        .file = frame.file,
        .module = PROFILE_AT(profile, module, location->module)->path,
        .line = frame.line,
        .column = frame.column,
        .address = location->address,
        .runtime_address = runtime_address(snapshot, location),
        .inlined = frame.inlined,
        .tail_call = location->tail_call,
    };
    return true;
}

static bool get_sample(const sprof_profile *snapshot, uint64_t index, struct sprof_sample *row)
{
    if (index >= snapshot->events->len)
        return false;
    const struct profile_event *event =
        PROFILE_AT(snapshot->profile, event, g_array_index(snapshot->events, uint32_t, index));
    *row = (struct sprof_sample){.stack = snapshot->stack_of_trace[event->trace],
                                 .time_ns = event->time_ns,
                                 .samples = event->samples,
                                 .weight_ns = time_in(snapshot, event->weight),
                                 .weight = event->weight};
    return true;
}

static bool get_zone(const GArray *summaries, uint64_t index, struct sprof_zone *row)
{
    if (index >= summaries->len)
        return false;
    const struct zone_summary *zone = &g_array_index(summaries, struct zone_summary, index);
    *row = (struct sprof_zone){.name = zone->name,
                               .count = zone->count,
                               .sum_ns = zone->sum_ns,
                               .self_ns = zone->self_ns,
                               .min_ns = zone->min_ns,
                               .max_ns = zone->max_ns,
                               .p50_ns = zone->p50_ns,
                               .p99_ns = zone->p99_ns,
                               .mean_ns = zone->mean_ns,
                               .std_ns = zone->std_ns};
    return true;
}

static bool get_zone_event(const struct profile *profile, uint64_t index,
                           struct sprof_zone_event *row)
{
    if (index >= PROFILE_COUNT(profile, zone_event))
        return false;
    const struct profile_zone_event *event = PROFILE_AT(profile, zone_event, index);
    const struct profile_thread *thread = PROFILE_AT(profile, thread, event->thread);
    *row = (struct sprof_zone_event){.pid = PROFILE_AT(profile, process, thread->process)->pid,
                                     .tid = thread->tid,
                                     .thread = thread->name,
                                     .name = PROFILE_AT(profile, zone, event->zone)->name,
                                     .start_ns = event->start_ns,
                                     .duration_ns = event->duration_ns};
    return true;
}

bool snapshot_get(sprof_profile *snapshot, enum profile_part part, uint64_t index,
                  union profile_row *row)
{
    if (!snapshot->traces)
        find_rows(snapshot);
    switch (part) {
    case PART_MEASURE:
        return get_measure(snapshot->profile, index, &row->measure);
    case PART_SUMMARY:
        return get_summary(snapshot, &row->summary);
    case PART_STACK:
        return get_stack(snapshot, index, &row->stack);
    case PART_FRAME:
        return get_frame(snapshot, index, &row->frame);
    case PART_SAMPLE:
        return get_sample(snapshot, index, &row->sample);
    case PART_ZONE:
        return get_zone(summaries_of(snapshot), index, &row->zone);
    case PART_ZONE_EVENT:
        return get_zone_event(snapshot->profile, index, &row->zone_event);
    case PART_TIMINGS:
        row->timings = snapshot->timings;
        return row->timings.calls > 0;
    }
    return false;
}
