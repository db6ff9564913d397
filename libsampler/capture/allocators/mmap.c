/* Anonymous mappings. Those that only reserve addresses are not memory, and are left out. */
#include "capture/allocators/wrapping.h"

#include "arch/cpu.h"

#include <stdarg.h>
#include <sys/mman.h>

static uint32_t unmapping(void *start, size_t size)
{
    const struct heap_ops *ops = __atomic_load_n(&heap_link.ops, __ATOMIC_ACQUIRE);
    return ops && (uintptr_t)start % page_size() == 0 && size
               ? ops->unmapping(&counter, start, whole_pages(size))
               : 0;
}

static void *count_mapping(void *start, size_t size, int protection, int flags, void *function,
                           void *caller)
{
    const struct heap_ops *ops = __atomic_load_n(&heap_link.ops, __ATOMIC_ACQUIRE);
    if (!ops || start == MAP_FAILED)
        return start;
    if (flags & MAP_FIXED)
        unmapping(start, size);
    if ((flags & (MAP_ANONYMOUS | MAP_NORESERVE)) == MAP_ANONYMOUS && (protection & PROT_WRITE))
        ops->mapped(&counter, start, whole_pages(size), function, caller);
    return start;
}

#define WRAP_MMAP(name, symbol)                                                                    \
    WRAP(void *, name, symbol, void *hint, size_t size, int protection, int flags, int fd,         \
         off_t offset)                                                                             \
    {                                                                                              \
        void *start = NEXT(name)(hint, size, protection, flags, fd, offset);                       \
        return count_mapping(start, size, protection, flags, next_##name.address,                  \
                             __builtin_return_address(0));                                         \
    }
WRAP_MMAP(wrap_mmap, "mmap")
WRAP_MMAP(wrap_mmap64, "mmap64")

WRAP(int, wrap_munmap, "munmap", void *start, size_t size)
{
    unmapping(start, size);
    return NEXT(wrap_munmap)(start, size);
}

WRAP(void *, wrap_mremap, "mremap", void *start, size_t size, size_t new_size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *target = va_arg(more, void *);
    va_end(more);

    uint32_t site = unmapping(start, size);
    void *moved = NEXT(wrap_mremap)(start, size, new_size, flags, target);
    if (site && moved == MAP_FAILED)
        heap_link.ops->still_mapped(&counter, start, whole_pages(size), site);
    return count_mapping(moved, new_size, PROT_WRITE, MAP_FIXED | (site ? MAP_ANONYMOUS : 0),
                         next_wrap_mremap.address, __builtin_return_address(0));
}
