/* The program's anonymous mappings, of which it may unmap any part. Not thread-safe. */
#pragma once

#include "capture/heap/ledger.h"

struct mapping {
    uintptr_t start, end;
    recording_ref site;
};

/* All zero has none. */
struct mappings {
    struct mapping_node *nodes;
    uint32_t root, spare, capacity;
};

/* Both also change the ledger's live heap. The first is false for lack of memory; the second
 * returns the site of the first mapping in the range, or 0. */
bool mappings_add(struct mappings *mappings, struct ledger *ledger, struct mapping mapping,
                  uint64_t now_ns);
recording_ref mappings_remove(struct mappings *mappings, struct ledger *ledger, uintptr_t start,
                              uintptr_t end, uint64_t now_ns);
