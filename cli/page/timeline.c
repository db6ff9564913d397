#include "cli/page/timeline.h"

#include "cli/export/facts.h"
#include "cli/export/timeline.h"
#include "cli/page/column.h"
#include "profile/compare.h"
#include "view/selection.h"

/* A stretch of time does not hold its end, and the last sample may be at the timeline's. */
static void put_span(json_stream *json, const struct view_options *options, uint64_t last_ns)
{
    uint64_t end_ns = MIN(options->to_ns, last_ns + 1);
    json_open_array(json, "span");
    json_put_integer(json, NULL, MIN(options->from_ns, end_ns - 1));
    json_put_integer(json, NULL, end_ns);
    json_close(json);
}

static void put_events(json_stream *json, const struct timeline *timeline,
                       const uint32_t *thread_numbers)
{
    struct column threads = {0}, counts = {0}, times = {.differences = true};
    struct column traces = {0}, samples = {0}, weights = {0};
    for (guint i = 0; i < timeline->tracks->len; i++) {
        const struct track *track = timeline->tracks->pdata[i];
        column_add(&threads, thread_numbers[track->thread]);
        column_add(&counts, track->events->len);
        for (guint position = 0; position < track->events->len; position++) {
            struct view_event event = track_event(timeline, track, position);
            column_add(&times, event.time_ns);
            column_add(&traces, VIEW_AT(timeline->view, trace, event.trace)->source);
            column_add(&samples, event.amount.samples);
            column_add(&weights, event.amount.weight);
        }
    }
    json_open_object(json, "tracks");
    column_put(json, "thread", &threads);
    column_put(json, "count", &counts);
    json_close(json);
    json_open_object(json, "events");
    column_put(json, "time", &times);
    column_put(json, "trace", &traces);
    column_put(json, "samples", &samples);
    column_put(json, "weight", &weights);
    json_close(json);
}

bool page_timeline_put(json_stream *json, const struct view *view, const uint32_t *thread_numbers)
{
    if (measure_is_heap(view->measure)) {
        put_span(json, view->options, timeline_end_ns(view->profile));
        return false;
    }
    g_autoptr(Timeline) timeline = timeline_create(view);
    put_span(json, view->options, timeline->end_ns);
    put_events(json, timeline, thread_numbers);
    return timeline->untimed->len > 0;
}

struct heap_step {
    uint64_t time_ns;
    int64_t growth;
};

static int by_time(const void *first, const void *second)
{
    const struct heap_step *a = first, *b = second;
    return ASCENDING(a->time_ns, b->time_ns) ?: DESCENDING(a->growth, b->growth);
}

/* When each process's first selected thread started, or UINT64_MAX. The caller frees it. */
static uint64_t *process_starts(const struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree bool *selected = selected_threads(view->options, profile);
    uint64_t *starts = g_new(uint64_t, PROFILE_COUNT(profile, process) + 1);
    memset(starts, 0xff, PROFILE_COUNT(profile, process) * sizeof *starts);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        if (selected[i])
            starts[thread->process] = MIN(starts[thread->process], thread->start_ns);
    }
    return starts;
}

void page_heap_put(json_stream *json, const struct view *view)
{
    g_autofree uint64_t *since_ns = process_starts(view);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct heap_step));
    for (uint32_t i = 0; i < PROFILE_COUNT(view->profile, heap_point); i++) {
        const struct profile_heap_point *point = PROFILE_AT(view->profile, heap_point, i);
        uint64_t *since = &since_ns[point->process];
        if (*since >= point->time_ns)
            continue;
        struct heap_step ends[] = {{*since, (int64_t)point->bytes},
                                   {point->time_ns, -(int64_t)point->bytes}};
        g_array_append_vals(steps, ends, 2);
        *since = point->time_ns;
    }
    g_array_sort(steps, by_time);
    struct column times = {.differences = true}, levels = {0};
    uint64_t level = 0;
    for (guint i = 0; i < steps->len; i++) {
        const struct heap_step *step = &g_array_index(steps, struct heap_step, i);
        level += step->growth;
        if (i + 1 == steps->len || step[1].time_ns != step->time_ns) {
            column_add(&times, step->time_ns);
            column_add(&levels, level);
        }
    }
    json_open_object(json, "heap");
    column_put(json, "time", &times);
    column_put(json, "bytes", &levels);
    json_close(json);
}
