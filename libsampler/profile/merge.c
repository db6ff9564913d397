#include "profile/merge.h"

#include "profile/compare.h"

#include <errno.h>

/* Where each of `from`'s shared rows went in `into`, and where its own rows begin there. */
struct merge {
    struct profile *into;
    const struct profile *from;
    uint32_t *modules, *locations, *nodes, *zones;
    uint32_t first_run, first_process, first_thread, first_trace;
};

static uint32_t mapped(const uint32_t *map, uint32_t index)
{
    return index == NO_INDEX ? NO_INDEX : map[index];
}

static void merge_modules(struct merge *merge)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(merge->from, module); i++) {
        const struct profile_module *module = PROFILE_AT(merge->from, module, i);
        merge->modules[i] = profile_add_module(merge->into, module);
        struct profile_module *kept = PROFILE_AT(merge->into, module, merge->modules[i]);
        if (module->symbols > kept->symbols) {
            kept->symbols = module->symbols;
            kept->debug_path = profile_intern(merge->into, module->debug_path);
            kept->lacks_debug_parts = module->lacks_debug_parts;
            kept->asked_servers = module->asked_servers;
            kept->language = module->language;
            kept->note = profile_intern(merge->into, module->note);
        }
    }
}

/* One machine may have had debug data that another lacked. */
static void merge_locations(struct merge *merge)
{
    const struct profile *from = merge->from;
    for (uint32_t i = 0; i < PROFILE_COUNT(from, location); i++) {
        const struct profile_location *location = PROFILE_AT(from, location, i);
        uint32_t index =
            profile_add_location_like(merge->into, merge->modules[location->module], location);
        merge->locations[i] = index;
        struct profile_location *kept = PROFILE_AT(merge->into, location, index);
        if (profile_frame_detail(profile_outer_frame(from, location)) <=
            profile_frame_detail(profile_outer_frame(merge->into, kept)))
            continue;
        kept->function_address = location->function_address;
        profile_set_frames(merge->into, index, PROFILE_AT(from, frame, location->first_frame),
                           location->frame_count);
    }
}

static void merge_trees(struct merge *merge)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(merge->from, node); i++) {
        const struct profile_node *node = PROFILE_AT(merge->from, node, i);
        merge->nodes[i] = profile_add_node(merge->into, mapped(merge->nodes, node->parent),
                                           merge->locations[node->location]);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(merge->from, zone); i++) {
        const struct profile_zone *zone = PROFILE_AT(merge->from, zone, i);
        merge->zones[i] =
            profile_add_zone(merge->into, mapped(merge->zones, zone->parent), zone->name);
    }
}

static void merge_sources(struct merge *merge)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(merge->from, source); i++) {
        const struct profile_source *source = PROFILE_AT(merge->from, source, i);
        profile_add_source(
            merge->into, source,
            source->line_count ? PROFILE_AT(merge->from, source_line, source->first_line) : NULL);
    }
}

static void append_runs(struct merge *merge)
{
    const struct profile *from = merge->from;
    for (uint32_t i = 0; i < PROFILE_COUNT(from, run); i++)
        profile_add_run(merge->into, PROFILE_AT(from, run, i));
    for (uint32_t i = 0; i < PROFILE_COUNT(from, process); i++) {
        struct profile_process process = *PROFILE_AT(from, process, i);
        process.run += merge->first_run;
        process.executable = mapped(merge->modules, process.executable);
        profile_add_process(merge->into, &process);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(from, thread); i++) {
        struct profile_thread thread = *PROFILE_AT(from, thread, i);
        thread.process += merge->first_process;
        profile_add_thread(merge->into, &thread);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(from, heap_point); i++) {
        struct profile_heap_point point = *PROFILE_AT(from, heap_point, i);
        point.process += merge->first_process;
        g_array_append_val(merge->into->heap_point_table, point);
    }
}

/* The threads are new, so no trace can equal one that is there. */
static void append_samples(struct merge *merge)
{
    const struct profile *from = merge->from;
    for (uint32_t i = 0; i < PROFILE_COUNT(from, trace); i++) {
        struct profile_trace trace = *PROFILE_AT(from, trace, i);
        trace.thread += merge->first_thread;
        trace.node = merge->nodes[trace.node];
        trace.zone = mapped(merge->zones, trace.zone);
        g_array_append_val(merge->into->trace_table, trace);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(from, event); i++) {
        struct profile_event event = *PROFILE_AT(from, event, i);
        event.trace += merge->first_trace;
        g_array_append_val(merge->into->event_table, event);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(from, lock_event); i++) {
        struct profile_lock_event event = *PROFILE_AT(from, lock_event, i);
        event.trace += merge->first_trace;
        g_array_append_val(merge->into->lock_event_table, event);
    }
}

static void append_zone_timings(struct merge *merge)
{
    const struct profile *from = merge->from;
    for (uint32_t i = 0; i < PROFILE_COUNT(from, zone_total); i++) {
        struct profile_zone_total total = *PROFILE_AT(from, zone_total, i);
        total.thread += merge->first_thread;
        total.zone = merge->zones[total.zone];
        profile_add_zone_total(
            merge->into, &total,
            total.bucket_count
                ? &g_array_index(from->zone_buckets, struct zone_bucket, total.first_bucket)
                : NULL);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(from, zone_event); i++) {
        struct profile_zone_event event = *PROFILE_AT(from, zone_event, i);
        event.thread += merge->first_thread;
        event.zone = merge->zones[event.zone];
        g_array_append_val(merge->into->zone_event_table, event);
    }
}

bool profile_can_merge(const struct profile *into, const struct profile *from, GError **error)
{
    if (!PROFILE_COUNT(into, run) || !PROFILE_COUNT(from, run))
        return true;
    const struct profile_run *a = PROFILE_AT(into, run, 0), *b = PROFILE_AT(from, run, 0);
    if (a->clock == b->clock)
        return true;
    const struct profile_run *cpu = a->clock == SAMPLING_CPU ? a : b, *wall = cpu == a ? b : a;
    g_set_error(error, PROFILE_ERROR, EINVAL,
                "%s holds CPU time and %s holds wall-clock time, which do not add up; read them "
                "apart, or record both with the same --clock",
                cpu->file ? cpu->file : "one profile", wall->file ? wall->file : "another");
    return false;
}

bool profile_merge(struct profile *into, const struct profile *from, GError **error)
{
    if (!profile_can_merge(into, from, error))
        return false;
    g_autofree uint32_t *modules = g_new(uint32_t, PROFILE_COUNT(from, module));
    g_autofree uint32_t *locations = g_new(uint32_t, PROFILE_COUNT(from, location));
    g_autofree uint32_t *nodes = g_new(uint32_t, PROFILE_COUNT(from, node));
    g_autofree uint32_t *zones = g_new(uint32_t, PROFILE_COUNT(from, zone));
    struct merge merge = {
        .into = into,
        .from = from,
        .modules = modules,
        .locations = locations,
        .nodes = nodes,
        .zones = zones,
        .first_run = PROFILE_COUNT(into, run),
        .first_process = PROFILE_COUNT(into, process),
        .first_thread = PROFILE_COUNT(into, thread),
        .first_trace = PROFILE_COUNT(into, trace),
    };
    into->has_raw_stacks |= from->has_raw_stacks;
    merge_modules(&merge);
    merge_locations(&merge);
    merge_trees(&merge);
    merge_sources(&merge);
    append_runs(&merge);
    append_samples(&merge);
    append_zone_timings(&merge);
    return true;
}

static int compare_starts(const void *left, const void *right)
{
    const struct profile_run *a = *(struct profile_run *const *)left;
    const struct profile_run *b = *(struct profile_run *const *)right;
    return ASCENDING(a->start_unix_ns, b->start_unix_ns);
}

/* Sets the runs' offsets, and says in `shifts` how far each one moved, modulo 2^64. */
static bool place_runs(struct profile *profile, uint64_t *shifts)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        g_ptr_array_add(runs, PROFILE_AT(profile, run, i));
    g_ptr_array_sort(runs, compare_starts);

    bool moved = false;
    uint64_t covered_until_ns = 0, skipped_ns = 0;
    for (uint32_t i = 0; i < runs->len; i++) {
        struct profile_run *run = runs->pdata[i];
        if (run->start_unix_ns > covered_until_ns)
            skipped_ns += run->start_unix_ns - covered_until_ns;
        covered_until_ns = MAX(covered_until_ns, run->start_unix_ns + run->duration_ns);
        uint64_t shift = run->start_unix_ns - skipped_ns - run->offset_ns;
        shifts[run - PROFILE_AT(profile, run, 0)] = shift;
        run->offset_ns += shift;
        moved |= shift != 0;
    }
    return moved;
}

void profile_lay_out_runs(struct profile *profile)
{
    g_autofree uint64_t *shifts = g_new0(uint64_t, PROFILE_COUNT(profile, run));
    if (!place_runs(profile, shifts))
        return;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        uint64_t shift = shifts[profile_run_of_thread(profile, i)];
        PROFILE_AT(profile, thread, i)->start_ns += shift;
        PROFILE_AT(profile, thread, i)->end_ns += shift;
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, event); i++) {
        struct profile_event *event = PROFILE_AT(profile, event, i);
        uint32_t thread = PROFILE_AT(profile, trace, event->trace)->thread;
        event->time_ns += shifts[profile_run_of_thread(profile, thread)];
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_event); i++) {
        struct profile_zone_event *event = PROFILE_AT(profile, zone_event, i);
        event->start_ns += shifts[profile_run_of_thread(profile, event->thread)];
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, heap_point); i++) {
        struct profile_heap_point *point = PROFILE_AT(profile, heap_point, i);
        point->time_ns += shifts[PROFILE_AT(profile, process, point->process)->run];
    }
}
