/* Steps through the blocks of a mapped recording. The profiled program can write anything there, so
 * every size is checked. */
#pragma once

#include "format/recording.h"

#include <stddef.h>

struct block_scan {
    struct recording_header *recording;
    uint64_t offset, end;
};

static inline struct block_scan block_scan_start(struct recording_header *recording,
                                                 uint64_t mapped_size)
{
    uint64_t used = __atomic_load_n(&recording->used, __ATOMIC_ACQUIRE);
    return (struct block_scan){recording, RECORDING_HEADER_SIZE,
                               used < mapped_size ? used : mapped_size};
}

/* The next block of that kind, or NULL. */
static inline void *block_scan_next(struct block_scan *scan, enum block_kind kind)
{
    while (scan->offset + BLOCK_MIN_SIZE <= scan->end) {
        struct block *block = (struct block *)((char *)scan->recording + scan->offset);
        uint32_t its_kind = __atomic_load_n(&block->kind, __ATOMIC_ACQUIRE), size = block->size;
        bool whole = block_size_is_valid(size) && size <= scan->end - scan->offset;
        scan->offset += whole ? size : BLOCK_MIN_SIZE;
        if (whole && its_kind == kind)
            return block;
    }
    return NULL;
}
