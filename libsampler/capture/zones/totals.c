#include "capture/zones/totals.h"

enum { EVENTS_SHARE_OF_FILE = 8 }; /* at most an eighth, so that they never crowd out samples */

void zone_writer_leave_totals(struct zone_writer *writer, bool close)
{
    for (struct zone_path *path = writer->paths->newest; path; path = path->older) {
        if (!path->totals)
            continue;
        for (int i = 0; i < ZONE_STRETCHES; i++) {
            block_close(close ? (struct block *)path->stretches[i] : NULL);
            path->stretches[i] = NULL;
        }
        slowest_leave(&path->slowest, close);
        path->shortest_kept_ns = 0;
        block_close(close ? &path->totals->block : NULL);
        path->totals = NULL;
    }
}

void zone_writer_leave_events(struct zone_writer *writer, bool close)
{
    block_close(close ? writer->events.block : NULL);
    writer->events = (struct appender){0};
    writer->shortest_event_ns = 0;
}

static void *allocate(const struct zone_writer *writer, size_t size)
{
    struct block *block =
        writer->totals_owner ? block_allocate(&sampler.writer, size, writer->totals_owner) : NULL;
    /* If the generation has turned just now, this timing still belongs with the earlier ones. */
    if (block)
        block->generation = writer->generation;
    return block;
}

static bool open_totals(const struct zone_writer *writer, struct zone_path *path)
{
    if (!zone_path_publish(path) || !(path->totals = allocate(writer, sizeof *path->totals)))
        return false;
    path->totals->path = path->ref;
    path->totals->sums[0].min_ns = UINT64_MAX;
    block_publish(&sampler.writer, &path->totals->block, BLOCK_ZONE_TOTALS);
    return true;
}

static void add_to_histogram(const struct zone_writer *writer, struct zone_path *path,
                             uint32_t bucket)
{
    struct zone_histogram_block **stretch = &path->stretches[bucket / ZONE_BLOCK_BUCKETS];
    if (!*stretch) {
        if (!(*stretch = allocate(writer, sizeof **stretch)))
            return;
        (*stretch)->totals = recording_ref_of(sampler.writer.recording, path->totals);
        (*stretch)->first_bucket = bucket - bucket % ZONE_BLOCK_BUCKETS;
        block_publish(&sampler.writer, &(*stretch)->block, BLOCK_ZONE_HISTOGRAM);
    }
    (*stretch)->timings[bucket % ZONE_BLOCK_BUCKETS]++;
}

/* Takes a block's worth of the budget, if enough is left for a timing of this length. */
static bool renew_events(struct zone_writer *writer, uint64_t duration_ns)
{
    uint64_t *reserved = &writer->activity->zone_events;
    uint64_t budget =
        writer->activity->capacity / EVENTS_SHARE_OF_FILE / sizeof(struct zone_event_record);
    budget = budget < ZONE_EVENT_BUDGET ? budget : ZONE_EVENT_BUDGET;
    uint64_t used = __atomic_load_n(reserved, __ATOMIC_RELAXED);
    if (used >= budget / 2)
        writer->shortest_event_ns = used < budget ? ZONE_LONG_EVENT_NS : UINT64_MAX;
    if (duration_ns < writer->shortest_event_ns)
        return false;

    struct appender *events = &writer->events;
    if (!appender_renew(&sampler.writer, events, BLOCK_ZONE_EVENTS,
                        sizeof(struct zone_event_record), writer->events_owner)) {
        writer->shortest_event_ns = UINT64_MAX;
        return false;
    }
    uint64_t limit = writer->shortest_event_ns ? budget : budget / 2;
    used = __atomic_fetch_add(reserved, events->capacity, __ATOMIC_RELAXED);
    if (used + events->capacity > limit)
        events->capacity = used < limit ? limit - used : 0;
    return events->capacity > 0;
}

/* Of n timings in no particular order, only about 100 ln(n / 100) come here after the first 100. */
static void keep_if_slow(const struct zone_writer *writer, struct zone_path *path,
                         uint64_t start_ns, uint64_t duration_ns)
{
    struct zone_events_block *block =
        slowest_wants_block(&path->slowest) ? allocate(writer, SLOWEST_BLOCK_SIZE) : NULL;
    if (block) {
        block_publish(&sampler.writer, &block->block, BLOCK_ZONE_EVENTS);
        slowest_add_block(&path->slowest, block);
    }
    const struct zone_event_record timing = {start_ns, duration_ns, path->ref,
                                             writer->events_owner};
    uint64_t slow_ns = slowest_offer(&path->slowest, &timing);
    path->shortest_kept_ns =
        slow_ns < writer->shortest_event_ns ? slow_ns : writer->shortest_event_ns;
}

void zone_writer_add_with_room(struct zone_writer *writer, struct zone_path *path,
                               uint64_t start_ns, uint64_t duration_ns, uint64_t self_ns)
{
    uint32_t generation = current_generation();
    if (writer->generation != generation) {
        zone_writer_leave_totals(writer, true);
        zone_writer_leave_events(writer, true);
        writer->generation = generation;
    }
    if (!path->totals && !open_totals(writer, path)) {
        count_loss(LOSS_ZONES, 1);
        return;
    }
    if (path->totals->timings)
        add_to_histogram(writer, path, bucket_of_latest(path->totals));
    add_to_totals(path->totals, duration_ns, self_ns);
    if (duration_ns >= writer->shortest_event_ns &&
        (writer->events.count < writer->events.capacity || renew_events(writer, duration_ns)))
        add_event(&writer->events, path, start_ns, duration_ns);
    else if (duration_ns >= path->shortest_kept_ns)
        keep_if_slow(writer, path, start_ns, duration_ns);
}
