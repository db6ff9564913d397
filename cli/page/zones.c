#include "cli/page/zones.h"

#include "cli/page/column.h"
#include "profile/compare.h"
#include "view/selection.h"
#include "view/zone_summary.h"

#include <math.h>

/* Timings that fit in none of these share one more lane, which is listed but not drawn. */
enum { DRAWN_LANES = 8 };

struct timing {
    struct profile_zone_event event;
    uint32_t lane;
};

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
    return ASCENDING(a->event.thread, b->event.thread) ?: ASCENDING(a->lane, b->lane) ?:
           ASCENDING(a->event.start_ns, b->event.start_ns);
}

/* A timing goes to the first lane, from that of its depth, that is free. Pairs that overlap and
 * zones that recurse have one depth, and so come to lie below each other. */
static void choose_lanes(GArray *timings, const struct profile *profile)
{
    g_autofree uint32_t *depths = g_new(uint32_t, PROFILE_COUNT(profile, zone));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone); i++) {
        uint32_t parent = PROFILE_AT(profile, zone, i)->parent;
        depths[i] = parent == NO_INDEX ? 0 : MIN(depths[parent] + 1, DRAWN_LANES);
    }
    uint64_t free_from_ns[DRAWN_LANES + 1] = {0};
    g_array_sort(timings, by_lane_and_start);
    for (guint i = 0; i < timings->len; i++) {
        struct timing *timing = &g_array_index(timings, struct timing, i);
        if (i && timing->event.thread != timing[-1].event.thread)
            memset(free_from_ns, 0, sizeof free_from_ns);
        timing->lane = depths[timing->event.zone];
        while (timing->lane < DRAWN_LANES && free_from_ns[timing->lane] > timing->event.start_ns)
            timing->lane++;
        free_from_ns[timing->lane] = timing->event.start_ns + timing->event.duration_ns;
    }
    g_array_sort(timings, by_lane_and_start);
}

static void put_lanes(json_stream *json, const GArray *timings, const uint32_t *thread_numbers)
{
    struct column threads = {0}, counts = {0}, drawn = {0};
    const struct timing *all = (const struct timing *)timings->data;
    for (guint first = 0, end = 0; first < timings->len; first = end) {
        while (end < timings->len && all[end].event.thread == all[first].event.thread &&
               all[end].lane == all[first].lane)
            end++;
        column_add(&threads, thread_numbers[all[first].event.thread]);
        column_add(&counts, end - first);
        column_add(&drawn, all[first].lane < DRAWN_LANES);
    }
    json_open_object(json, "lanes");
    column_put(json, "thread", &threads);
    column_put(json, "count", &counts);
    column_put(json, "drawn", &drawn);
    json_close(json);
}

static void put_timings(json_stream *json, const GArray *timings)
{
    struct column zones = {0}, starts = {.differences = true}, durations = {0};
    for (guint i = 0; i < timings->len; i++) {
        const struct profile_zone_event *event = &g_array_index(timings, struct timing, i).event;
        column_add(&zones, event->zone);
        column_add(&starts, event->start_ns);
        column_add(&durations, event->duration_ns);
    }
    json_open_object(json, "timings");
    column_put(json, "zone", &zones);
    column_put(json, "start", &starts);
    column_put(json, "duration", &durations);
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

static void put_zone_summaries(json_stream *json, const struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree bool *threads = selected_threads(view->options, profile);
    g_autoptr(GArray) zones = zone_summaries(profile, ZONES_BY_NAME, threads);
    json_open_array(json, "zoneSummaries");
    for (guint i = 0; i < zones->len; i++)
        put_zone_summary(json, &g_array_index(zones, struct zone_summary, i));
    json_close(json);
}

void page_zones_put(json_stream *json, const struct view *view, const uint32_t *thread_numbers)
{
    const struct profile *profile = view->profile;
    g_autoptr(GArray) selected = selected_zone_events(view->options, profile);
    g_autoptr(GArray) timings =
        g_array_sized_new(false, false, sizeof(struct timing), selected->len);
    for (guint i = 0; i < selected->len; i++) {
        struct timing timing = {
            .event = *PROFILE_AT(profile, zone_event, g_array_index(selected, uint32_t, i))};
        g_array_append_val(timings, timing);
    }
    choose_lanes(timings, profile);
    put_zones(json, profile);
    put_lanes(json, timings, thread_numbers);
    put_timings(json, timings);
    put_zone_summaries(json, view);
}
