/* Writes one thread's finished timings into the recording. */
#pragma once

#include "capture/handler/sampler.h"
#include "capture/zones/paths.h"
#include "record/blocks.h"

struct zone_writer {
    uint32_t generation;
    uint64_t shortest_event_ns; /* rises as the budget for events is used up */
    struct appender events;
    recording_ref totals_owner, events_owner;
    struct zone_paths *paths;
    struct recording_header *activity; /* the thread's; its capacity limits the events too */
};

/* Lets go of every block. A forked child must not `close` them, since its parent still writes. */
void zone_writer_leave_totals(struct zone_writer *writer, bool close);
void zone_writer_leave_events(struct zone_writer *writer, bool close);

/* Does the work of zone_writer_add, and first finds whatever room that takes. */
void zone_writer_add_with_room(struct zone_writer *writer, struct zone_path *path,
                               uint64_t start_ns, uint64_t duration_ns, uint64_t self_ns);

static inline void add_to_totals(struct zone_totals_block *totals, uint64_t duration_ns,
                                 uint64_t self_ns)
{
    uint64_t timings = totals->timings;
    const struct zone_sums *old = &totals->sums[timings & 1];
    __uint128_t squares = ((__uint128_t)old->squares_high << 64 | old->squares_low) +
                          (__uint128_t)duration_ns * duration_ns;
    totals->sums[~timings & 1] =
        (struct zone_sums){.sum_ns = old->sum_ns + duration_ns,
                           .self_ns = old->self_ns + self_ns,
                           .min_ns = duration_ns < old->min_ns ? duration_ns : old->min_ns,
                           .max_ns = duration_ns > old->max_ns ? duration_ns : old->max_ns,
                           .squares_low = (uint64_t)squares,
                           .squares_high = (uint64_t)(squares >> 64),
                           .latest_ns = duration_ns};
    __atomic_store_n(&totals->timings, timings + 1, __ATOMIC_RELEASE);
}

static inline void add_event(struct appender *events, const struct zone_path *path,
                             uint64_t start_ns, uint64_t duration_ns)
{
    ((struct zone_events_block *)events->block)->events[events->count] =
        (struct zone_event_record){start_ns, duration_ns, path->ref, 0};
    appender_commit(events);
}

static inline uint32_t bucket_of_latest(const struct zone_totals_block *totals)
{
    return zone_bucket_of(totals->sums[totals->timings & 1].latest_ns);
}

__attribute__((always_inline)) static inline void
zone_writer_add(struct zone_writer *writer, struct zone_path *path, uint64_t start_ns,
                uint64_t duration_ns, uint64_t self_ns)
{
    struct zone_totals_block *totals = path->totals;
    uint32_t bucket = totals ? bucket_of_latest(totals) : 0;
    struct zone_histogram_block *stretch = path->stretches[bucket / ZONE_BLOCK_BUCKETS];
    bool is_kept = duration_ns >= path->shortest_kept_ns;
    if (__builtin_expect(!totals || !stretch || writer->generation != current_generation() ||
                             (is_kept && (duration_ns < writer->shortest_event_ns ||
                                          writer->events.count == writer->events.capacity)),
                         0)) {
        zone_writer_add_with_room(writer, path, start_ns, duration_ns, self_ns);
        return;
    }
    stretch->timings[bucket % ZONE_BLOCK_BUCKETS]++;
    add_to_totals(totals, duration_ns, self_ns);
    if (is_kept)
        add_event(&writer->events, path, start_ns, duration_ns);
}
