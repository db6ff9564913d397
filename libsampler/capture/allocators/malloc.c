/* malloc and its relatives. The wrappers' C names keep the compiler from treating them as its own.
 */
#include "capture/allocators/wrapping.h"

#include "arch/cpu.h"

__attribute__((noinline)) static void *malloc_due(size_t size, void *(*next)(size_t))
{
    uint64_t calls_before = counter.calls;
    return count_unless_nested(calls_before, next(size), size, (void *)next);
}

/* It counts first, so that the usual call is a jump and leaves no frame. */
WRAP(void *, wrap_malloc, "malloc", size_t size)
{
    if (count_unless_due(size))
        return ((__typeof__(wrap_malloc) *)next_wrap_malloc.address)(size);
    return malloc_due(size, NEXT(wrap_malloc));
}

__attribute__((noinline)) static void free_sample(void *block, void (*next)(void *))
{
    heap_link.ops->forget(&counter, block);
    next(block);
}

__attribute__((noinline)) static void free_first(void *block);

WRAP(void, wrap_free, "free", void *block)
{
    __typeof__(wrap_free) *next = next_wrap_free.address;
    if (__builtin_expect(!next, 0))
        free_first(block);
    else if (heap_may_be_sampled(&heap_link, block))
        free_sample(block, next);
    else
        next(block);
}

static void free_first(void *block)
{
    NEXT(wrap_free)(block);
}

WRAP(void *, wrap_calloc, "calloc", size_t count, size_t size)
{
    ALLOCATE(wrap_calloc, count * size, count, size);
}

/* A block that moves or changes its size is freed, and allocated anew by the line that did that. */
#define REALLOCATE(wrapper, size, frees_on_null, ...)                                              \
    struct heap_share share = forget(block);                                                       \
    uint64_t calls_before = counter.calls;                                                         \
    void *moved = NEXT(wrapper)(block, __VA_ARGS__);                                               \
    if (!moved && !(frees_on_null) && share.site)                                                  \
        heap_link.ops->restore(&counter, block, share);                                            \
    return count_unless_nested(calls_before, moved, size, next_##wrapper.address)

WRAP(void *, wrap_realloc, "realloc", void *block, size_t size)
{
    REALLOCATE(wrap_realloc, size, !size, size);
}

WRAP(void *, wrap_reallocarray, "reallocarray", void *block, size_t count, size_t size)
{
    REALLOCATE(wrap_reallocarray, count * size, !count || !size, count, size);
}

WRAP(int, wrap_posix_memalign, "posix_memalign", void **block, size_t alignment, size_t size)
{
    uint64_t calls_before = counter.calls;
    int error = NEXT(wrap_posix_memalign)(block, alignment, size);
    if (!error)
        count_unless_nested(calls_before, *block, size, next_wrap_posix_memalign.address);
    return error;
}

WRAP(void *, wrap_aligned_alloc, "aligned_alloc", size_t alignment, size_t size)
{
    ALLOCATE(wrap_aligned_alloc, size, alignment, size);
}

WRAP(void *, wrap_memalign, "memalign", size_t alignment, size_t size)
{
    ALLOCATE(wrap_memalign, size, alignment, size);
}

WRAP(void *, wrap_valloc, "valloc", size_t size)
{
    ALLOCATE(wrap_valloc, size, size);
}

WRAP(void *, wrap_pvalloc, "pvalloc", size_t size)
{
    ALLOCATE(wrap_pvalloc, whole_pages(size), size);
}

/* mimalloc has these of its own. A function that allocated through malloc costs no second pass. */
static char *count_text(uint64_t calls_before, char *text, void *function)
{
    if (!text || counter.calls != calls_before)
        return text;
    const volatile char *end = text; /* or the compiler would call strlen */
    while (*end++) {
    }
    return count_unless_nested(calls_before, text, end - text, function);
}

WRAP(char *, wrap_strdup, "strdup", const char *text)
{
    uint64_t calls_before = counter.calls;
    char *copy = NEXT(wrap_strdup)(text);
    return count_text(calls_before, copy, next_wrap_strdup.address);
}

WRAP(char *, wrap_strndup, "strndup", const char *text, size_t most)
{
    uint64_t calls_before = counter.calls;
    char *copy = NEXT(wrap_strndup)(text, most);
    return count_text(calls_before, copy, next_wrap_strndup.address);
}

WRAP(void, wrap_free_sized, "free_sized", void *block, size_t size)
{
    RELEASE(wrap_free_sized, block, size);
}

WRAP(void, wrap_free_aligned_sized, "free_aligned_sized", void *block, size_t alignment,
     size_t size)
{
    RELEASE(wrap_free_aligned_sized, block, alignment, size);
}

/* jemalloc's own interface, which libraries mix with the standard one when they find it. */

WRAP(void *, wrap_mallocx, "mallocx", size_t size, int flags)
{
    ALLOCATE(wrap_mallocx, size, size, flags);
}

WRAP(void *, wrap_rallocx, "rallocx", void *block, size_t size, int flags)
{
    REALLOCATE(wrap_rallocx, size, false, size, flags);
}

WRAP(void, wrap_dallocx, "dallocx", void *block, int flags)
{
    RELEASE(wrap_dallocx, block, flags);
}

WRAP(void, wrap_sdallocx, "sdallocx", void *block, size_t size, int flags)
{
    RELEASE(wrap_sdallocx, block, size, flags);
}
