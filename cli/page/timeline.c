#include "cli/page/timeline.h"

#include "cli/export/labels.h"
#include "cli/page/column.h"
#include "profile/compare.h"
#include "view/selection.h"
#include "view/zone_summary.h"

#include <math.h>

/* Zones nested deeper than this still count everywhere else. */
enum { MOST_LANES = 8 };

struct timing {
    uint32_t depth;
    const struct profile_zone_event *event;
};

struct lane_columns {
    struct column threads, counts;
    struct column zones, starts, durations;
};

static void put_threads(json_stream *json, const struct timeline *timeline)
{
    const struct profile *profile = timeline->view->profile;
    json_open_array(json, "threads");
    for (guint i = 0; i < timeline->tracks->len; i++) {
        const struct track *track = timeline->tracks->pdata[i];
        const struct profile_thread *thread = PROFILE_AT(profile, thread, track->thread);
        g_autofree char *process = label_process(profile, thread->process);
        json_open_object(json, NULL);
        json_put_label(json, "name", thread->name);
        json_put_integer(json, "tid", thread->tid);
        json_put_integer(json, "pid", PROFILE_AT(profile, process, thread->process)->pid);
        json_put_text(json, "process", process);
        json_close(json);
    }
    json_close(json);
}

static void put_events(json_stream *json, const struct timeline *timeline)
{
    struct column counts = {0}, times = {.differences = true};
    struct column traces = {0}, samples = {0}, weights = {0};
    for (guint i = 0; i < timeline->tracks->len; i++) {
        const struct track *track = timeline->tracks->pdata[i];
        column_add(&counts, track->events->len);
        for (guint position = 0; position < track->events->len; position++) {
            struct view_event event = track_event(timeline, track, position);
            column_add(&times, event.time_ns);
            column_add(&traces, VIEW_AT(timeline->view, trace, event.trace)->source);
            column_add(&samples, event.amount.samples);
            column_add(&weights, event.amount.weight);
        }
    }
    column_put(json, "eventsOfThread", &counts);
    json_open_object(json, "events");
    column_put(json, "time", &times);
    column_put(json, "trace", &traces);
    column_put(json, "samples", &samples);
    column_put(json, "weight", &weights);
    json_close(json);
}

static void put_zones(json_stream *json, const struct profile *profile)
{
    json_open_array(json, "zones");
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone); i++) {
        json_open_object(json, NULL);
        json_put_label(json, "name", PROFILE_AT(profile, zone, i)->name);
        json_put_integer(json, "parent", optional_index(PROFILE_AT(profile, zone, i)->parent));
        json_close(json);
    }
    json_close(json);
}

static int by_lane_and_start(const void *first, const void *second)
{
    const struct timing *a = first, *b = second;
    return ASCENDING(a->depth, b->depth) ?: ASCENDING(a->event->start_ns, b->event->start_ns);
}

static void add_lanes(struct lane_columns *lanes, const struct timeline *timeline, uint32_t thread,
                      const uint32_t *depth_of_zone)
{
    const struct track *track = timeline->tracks->pdata[thread];
    g_autoptr(GArray) timings = g_array_new(false, false, sizeof(struct timing));
    uint32_t counts[MOST_LANES] = {0};
    for (guint i = 0; i < track->zones->len; i++) {
        const struct profile_zone_event *event = track_zone(timeline, track, i);
        struct timing timing = {depth_of_zone[event->zone], event};
        if (timing.depth < MOST_LANES) {
            g_array_append_val(timings, timing);
            counts[timing.depth]++;
        }
    }
    g_array_sort(timings, by_lane_and_start);
    for (guint i = 0; i < timings->len; i++) {
        const struct profile_zone_event *event = g_array_index(timings, struct timing, i).event;
        column_add(&lanes->zones, event->zone);
        column_add(&lanes->starts, event->start_ns);
        column_add(&lanes->durations, event->duration_ns);
    }
    for (unsigned depth = 0; depth < MOST_LANES; depth++) {
        if (counts[depth]) {
            column_add(&lanes->threads, thread);
            column_add(&lanes->counts, counts[depth]);
        }
    }
}

static void put_lanes(json_stream *json, const struct timeline *timeline)
{
    const struct profile *profile = timeline->view->profile;
    g_autofree uint32_t *depth_of_zone = g_new(uint32_t, PROFILE_COUNT(profile, zone));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone); i++) {
        uint32_t parent = PROFILE_AT(profile, zone, i)->parent;
        depth_of_zone[i] = parent == NO_INDEX ? 0 : depth_of_zone[parent] + 1;
    }
    struct lane_columns lanes = {.starts.differences = true};
    for (guint i = 0; i < timeline->tracks->len; i++)
        add_lanes(&lanes, timeline, i, depth_of_zone);
    json_open_object(json, "lanes");
    column_put(json, "thread", &lanes.threads);
    column_put(json, "count", &lanes.counts);
    json_close(json);
    json_open_object(json, "timings");
    column_put(json, "zone", &lanes.zones);
    column_put(json, "start", &lanes.starts);
    column_put(json, "duration", &lanes.durations);
    json_close(json);
}

void page_timeline_put(json_stream *json, const struct timeline *timeline)
{
    const struct view_options *options = timeline->view->options;
    /* A stretch of time does not hold its end, and the last sample may be at the timeline's. */
    uint64_t end_ns = MIN(options->to_ns, timeline->end_ns + 1);
    json_open_object(json, "timeline");
    json_put_integer(json, "start", MIN(options->from_ns, end_ns - 1));
    json_put_integer(json, "end", end_ns);
    put_threads(json, timeline);
    put_events(json, timeline);
    put_zones(json, timeline->view->profile);
    put_lanes(json, timeline);
    json_close(json);
}

static void put_zone_summary(json_stream *json, const struct zone_summary *zone)
{
    json_open_object(json, NULL);
    json_put_label(json, "name", zone->name);
    json_put_integer(json, "count", zone->count);
    json_put_integer(json, "sum", zone->sum_ns);
    json_put_integer(json, "self", zone->self_ns);
    json_put_integer(json, "mean", llround(zone->mean_ns));
    json_put_known(json, "std", isfinite(zone->std_ns) ? llround(zone->std_ns) : -1, -1);
    json_put_integer(json, "min", zone->min_ns);
    json_put_integer(json, "p50", zone->p50_ns);
    json_put_integer(json, "p99", zone->p99_ns);
    json_put_integer(json, "max", zone->max_ns);
    json_close(json);
}

void page_zone_summaries_put(json_stream *json, const struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree bool *threads = selected_threads(view->options, profile);
    g_autoptr(GArray) zones = zone_summaries(profile, ZONES_BY_NAME, threads);
    json_open_array(json, "zoneSummaries");
    for (guint i = 0; i < zones->len; i++)
        put_zone_summary(json, &g_array_index(zones, struct zone_summary, i));
    json_close(json);
}
