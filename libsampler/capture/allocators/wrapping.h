/* What the wrappers in libsampler-heap.so share. Like libsampler.so, it links no libc. It passes
 * every call on to the next definition, so it works in any process, recorded or not. */
#pragma once

#include "capture/heap/link.h"

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))

struct next_function {
    void *address;
    const char *name;
};

/* Also declares the wrapper, under a C name that is free to differ from its symbol. */
#define WRAP(type, wrapper, symbol, ...)                                                           \
    static struct next_function next_##wrapper                                                     \
        __attribute__((section("sprof_next"), used, aligned(8))) = {NULL, symbol};                 \
    EXPORT type wrapper(__VA_ARGS__) __asm__(symbol);                                              \
    EXPORT type wrapper(__VA_ARGS__)

/* Fills in every next_function, and withdraws the wrappers that have none. */
HIDDEN void find_next_functions(void);

static inline void *address_of_next(const struct next_function *next)
{
    if (__builtin_expect(!next->address, 0))
        find_next_functions();
    return next->address;
}

#define NEXT(wrapper) ((__typeof__(wrapper) *)address_of_next(&next_##wrapper))

extern struct heap_link heap_link HIDDEN;
extern __thread struct heap_thread counter __attribute__((tls_model("initial-exec"))) HIDDEN;

/* Counts an allocation unless it is to be a sample, and returns whether it did. */
static inline bool count_unless_due(size_t size)
{
    if (__builtin_expect(size >= counter.left, 0))
        return false;
    counter.left -= size + 1;
    counter.calls++;
    return true;
}

/* For one that was due. Returns `block`. */
HIDDEN void *count_sample(void *block, size_t size, void *function);

/* For a function that may itself have called a wrapper, as operator new calls malloc: that one has
 * then counted, and changed the calls from `calls_before`. Returns `block`. */
static inline void *count_unless_nested(uint64_t calls_before, void *block, size_t size,
                                        void *function)
{
    if (!block || counter.calls != calls_before || count_unless_due(size))
        return block;
    return count_sample(block, size, function);
}

/* The body of a wrapper that allocates `size` bytes. */
#define ALLOCATE(wrapper, size, ...)                                                               \
    uint64_t calls_before = counter.calls;                                                         \
    void *allocated = NEXT(wrapper)(__VA_ARGS__);                                                  \
    return count_unless_nested(calls_before, allocated, size, next_##wrapper.address)

static inline struct heap_share forget(void *block)
{
    return heap_may_be_sampled(&heap_link, block) ? heap_link.ops->forget(&counter, block)
                                                  : (struct heap_share){0};
}

/* The body of a wrapper that frees `block`. */
#define RELEASE(wrapper, ...)                                                                      \
    forget(block);                                                                                 \
    NEXT(wrapper)(__VA_ARGS__)
