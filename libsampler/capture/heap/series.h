/* The live heap over time, in a fixed number of slots that widen as the run goes on. */
#pragma once

#include "format/heap.h"

/* It keeps its own counts, so that no damage to the file can send a write astray. */
struct series {
    uint64_t start_ns, slot_ns, end_ns; /* the last is that of the last slot */
    uint32_t count;
    struct series_slot {
        uint64_t highest[HEAP_HALVES], other_then[HEAP_HALVES]; /* see format/heap.h */
    } slots[HEAP_SERIES_SLOTS];
};

void series_begin(struct series *series, struct heap_block *record, uint64_t start_ns,
                  const uint64_t live[HEAP_HALVES]);

void series_add_slots(struct series *series, struct heap_block *record, uint64_t now_ns,
                      const uint64_t live[HEAP_HALVES]);

/* Before a change, with what has been live since the last one. */
static inline void series_advance(struct series *series, struct heap_block *record, uint64_t now_ns,
                                  const uint64_t live[HEAP_HALVES])
{
    if (now_ns >= series->end_ns)
        series_add_slots(series, record, now_ns, live);
}

/* After an increase. */
void series_note(struct series *series, struct heap_block *record,
                 const uint64_t live[HEAP_HALVES]);
