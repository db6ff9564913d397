/* Keeps one process's heap in the recording; see format/heap.h. Not thread-safe. */
#pragma once

#include "capture/heap/chance.h"
#include "capture/heap/series.h"
#include "capture/heap/table.h"
#include "record/blocks.h"
#include "unwind/unwind.h"

/* All zero, until ledger_open. */
struct ledger {
    const struct writer *writer;
    recording_ref process;
    struct heap_block *record;
    struct appender nodes, sites;
    struct table nodes_by_path, sites_by_origin, threads;
    uint64_t live[HEAP_HALVES], highest[HEAP_HALVES];
    struct series series;
};

/* Where an allocation came from. */
struct origin {
    const struct frame *frames; /* from the innermost */
    uint32_t frame_count;
    enum walk_end end;
    recording_ref zone, thread;
    uint32_t thread_start;
    bool is_bench;
};

/* False if the recording is full. */
bool ledger_open(struct ledger *ledger, const struct writer *writer, recording_ref process,
                 uint64_t now_ns);

/* Counts an allocation, and returns its site; or 0 if there is no room for that. */
recording_ref ledger_count(struct ledger *ledger, const struct origin *origin,
                           const struct estimate *estimate, uint64_t now_ns);

/* Adds a sample to the live heap, or takes one away that was added. */
void ledger_change(struct ledger *ledger, struct heap_share share, bool adding, uint64_t now_ns);
