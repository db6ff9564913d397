/* What libsampler-heap.so and libsampler.so share. The first wraps the allocator and counts bytes
 * down; it calls the second only for a sample, or to free what may have been one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_thread {
    /* An allocation takes its size plus one from this. If that is not there, it is a sample. */
    uint64_t left;
    uint64_t calls;
    uint64_t granted;  /* `left`, and all that was ever taken from it */
    uint32_t interval; /* the mean that `left` was drawn with; 0 if it was not drawn */
    bool in_recorder;  /* so a signal handler's calls are passed over */
    bool in_reader;    /* what the C API allocates is not the program's */
    uint64_t random;
    uintptr_t stack_low, stack_high, stack_limit; /* as in struct memory */
};

static inline uint64_t heap_thread_bytes(const struct heap_thread *thread)
{
    return thread->granted - thread->left - thread->calls;
}

/* What one sample adds to the live heap. */
struct heap_share {
    uint64_t bytes : 62, halves : 2; /* a bit for each half that it is dealt to */
    float variance;
    uint32_t site; /* 0 if there is no sample */
};

/* `function` is the real one, which becomes the innermost frame. None of these changes errno. */
struct heap_ops {
    /* Also sets a new `left`. Returns `block`, so that wrappers can jump to it. */
    void *(*allocated)(struct heap_thread *thread, void *block, size_t size, void *function);
    /* Comes before the real free, after which another thread may get the address. */
    struct heap_share (*forget)(struct heap_thread *thread, void *block);
    /* Undoes that, after a realloc has failed. */
    void (*restore)(struct heap_thread *thread, void *block, struct heap_share share);

    /* The same three for anonymous mappings, of which every one is recorded. */
    void (*mapped)(struct heap_thread *thread, void *start, size_t size, void *function,
                   void *caller);
    uint32_t (*unmapping)(struct heap_thread *thread, void *start, size_t size);
    void (*still_mapped)(struct heap_thread *thread, void *start, size_t size, uint32_t site);
};

struct heap_link {
    /* A Bloom filter of the samples that are live: an array of words, whose address is above the
     * shift that makes a hash an index. 0 until there is one. Old ones stay mapped. */
    uintptr_t filter;
    const struct heap_ops *ops; /* NULL unless the heap is recorded */

    /* libsampler-heap.so sets these. */
    struct heap_thread *(*this_thread)(void);
    void *(*real_malloc)(void);
    bool (*comes_first)(void); /* whether the program's calls of malloc reach it */
};

/* The number changes whenever anything above does. */
#define HEAP_LINK sprof_heap_link_1_

enum { HEAP_FILTER_SHIFT_MASK = 63 };

static inline uint64_t heap_hash(uintptr_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t *heap_filter_word(uintptr_t filter, uint64_t hash)
{
    return (uint64_t *)(filter & ~(uintptr_t)HEAP_FILTER_SHIFT_MASK) +
           (hash >> (filter & HEAP_FILTER_SHIFT_MASK));
}

static inline uint64_t heap_filter_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash >> 28 & 63) | UINT64_C(1) << (hash >> 22 & 63);
}

static inline bool heap_may_be_sampled(const struct heap_link *link, const void *block)
{
    uintptr_t filter = __atomic_load_n(&link->filter, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!filter, 0))
        return false;
    uint64_t hash = heap_hash((uintptr_t)block);
    uint64_t word = __atomic_load_n(heap_filter_word(filter, hash), __ATOMIC_RELAXED);
    return __builtin_expect(word >> (hash >> 28 & 63) & word >> (hash >> 22 & 63) & 1, 0);
}
