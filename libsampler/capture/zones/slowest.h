/* The slowest of one path's timings for which the budget for events had no room. They lie in blocks
 * of events, where a slower one overwrites the fastest. All zero is an empty set. */
#pragma once

#include "format/zones.h"

enum { SLOWEST_BLOCKS = ZONE_SLOWEST_KEPT / ZONE_SLOWEST_IN_BLOCK };

struct slowest {
    struct zone_events_block *blocks[SLOWEST_BLOCKS];
    uint32_t count, capacity;
};

/* The size of a block for slowest_add_block. */
#define SLOWEST_BLOCK_SIZE                                                                         \
    (sizeof(struct zone_events_block) + ZONE_SLOWEST_IN_BLOCK * sizeof(struct zone_event_record))

static inline bool slowest_wants_block(const struct slowest *slowest)
{
    return slowest->count == slowest->capacity && slowest->capacity < ZONE_SLOWEST_KEPT;
}

void slowest_add_block(struct slowest *slowest, struct zone_events_block *block);

/* Keeps the timing if there is room or a faster one. Returns how long the next must be, at least,
 * to be kept without another block. */
uint64_t slowest_offer(struct slowest *slowest, const struct zone_event_record *timing);

/* Lets go of the blocks, as zone_writer_leave_totals does. */
void slowest_leave(struct slowest *slowest, bool close);
