/* Memory for a large block that will be used in full. On huge pages, where the kernel has them, it
 * takes fewer faults to fill and fewer TLB misses to visit at random. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

/* Not cleared. For g_free; NULL if there is no room. */
static inline void *try_allocate_on_huge_pages(size_t size)
{
    enum { HUGE_PAGE_SIZE = 2 << 20 };
    void *memory;
    if (size < HUGE_PAGE_SIZE)
        return size ? malloc(size) : NULL;
    if (posix_memalign(&memory, HUGE_PAGE_SIZE, size) != 0)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}
