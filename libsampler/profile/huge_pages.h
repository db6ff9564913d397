/* For a large block that is fresh and will be used in full. On huge pages, where the kernel has
 * them, it takes fewer faults to fill and fewer TLB misses to visit at random. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

static inline void prefer_huge_pages(void *block, size_t size)
{
    enum { HUGE_PAGE_SIZE = 2 << 20 };
    size_t before = -(uintptr_t)block % HUGE_PAGE_SIZE;
    if (block && size >= before + HUGE_PAGE_SIZE)
        madvise((char *)block + before, (size - before) & -(size_t)HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}
