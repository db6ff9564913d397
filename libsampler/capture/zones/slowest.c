#include "capture/zones/slowest.h"

#include "record/blocks.h"

_Static_assert(ZONE_SLOWEST_KEPT % ZONE_SLOWEST_IN_BLOCK == 0, "whole blocks");

void slowest_add_block(struct slowest *slowest, struct zone_events_block *block)
{
    slowest->blocks[slowest->capacity / ZONE_SLOWEST_IN_BLOCK] = block;
    slowest->capacity += ZONE_SLOWEST_IN_BLOCK;
}

static struct zone_event_record *record_in(const struct slowest *slowest, uint32_t slot)
{
    return &slowest->blocks[slot / ZONE_SLOWEST_IN_BLOCK]->events[slot % ZONE_SLOWEST_IN_BLOCK];
}

static struct zone_event_record *fastest_of(const struct slowest *slowest)
{
    struct zone_event_record *fastest = record_in(slowest, 0);
    for (uint32_t slot = 1; slot < slowest->count; slot++)
        if (record_in(slowest, slot)->duration_ns < fastest->duration_ns)
            fastest = record_in(slowest, slot);
    return fastest;
}

static void append(struct slowest *slowest, const struct zone_event_record *timing)
{
    uint32_t slot = slowest->count++;
    *record_in(slowest, slot) = *timing;
    __atomic_store_n(&slowest->blocks[slot / ZONE_SLOWEST_IN_BLOCK]->block.count,
                     slot % ZONE_SLOWEST_IN_BLOCK + 1, __ATOMIC_RELEASE);
}

/* A record without a path is skipped, so a kill in the middle leaves no mixture of two timings. */
static void overwrite(struct zone_event_record *record, const struct zone_event_record *timing)
{
    __atomic_store_n(&record->path, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    record->start_ns = timing->start_ns;
    record->duration_ns = timing->duration_ns;
    record->thread = timing->thread;
    __atomic_store_n(&record->path, timing->path, __ATOMIC_RELEASE);
}

uint64_t slowest_offer(struct slowest *slowest, const struct zone_event_record *timing)
{
    if (slowest->capacity == 0)
        return UINT64_MAX;
    if (slowest->count < slowest->capacity) {
        append(slowest, timing);
        return 0;
    }
    struct zone_event_record *fastest = fastest_of(slowest);
    if (timing->duration_ns > fastest->duration_ns)
        overwrite(fastest, timing);
    return fastest_of(slowest)->duration_ns + 1;
}

void slowest_leave(struct slowest *slowest, bool close)
{
    for (int i = 0; close && i < SLOWEST_BLOCKS; i++)
        block_close((struct block *)slowest->blocks[i]);
    *slowest = (struct slowest){0};
}
