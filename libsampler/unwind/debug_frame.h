/* Unwind tables that are only in a file's .debug_frame, which is never loaded.
 *
 * libunwind reads that section only through its own files and locks. But it differs from .eh_frame
 * in its entries' headers alone, so those are rewritten and indexed, and libunwind decodes the
 * rest. Makes its system calls directly, and calls no allocator. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct debug_frame {
    uint64_t mapped_size;
    uint64_t size; /* of `bytes` in all */
    /* In `bytes`, after the section: each function's address in the file and its entry's offset,
     * as two int32_t, in ascending order. */
    uint64_t index_offset, function_count;
    uint8_t bytes[];
};

/* NULL unless the ELF file has such a section, uncompressed. The file is untrusted. */
struct debug_frame *debug_frame_load(int fd);
void debug_frame_free(struct debug_frame *table);
