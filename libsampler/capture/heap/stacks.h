/* Walks the stack of a thread that is in an allocator's wrapper. That stack may be nearly full, and
 * signals are open. */
#pragma once

#include "capture/handler/thread.h"
#include "capture/heap/link.h"

enum { HEAP_WALKS = 64, HEAP_WALK_STACK_SIZE = 64 << 10 };

/* All zero is ready. It is touched only as far as threads walk at the same time. */
struct heap_walks {
    struct heap_walk {
        bool in_use, was_cold;
        struct walk walk;
        char stack[HEAP_WALK_STACK_SIZE] __attribute__((aligned(64)));
    } all[HEAP_WALKS];
};

/* A walk for the caller alone, or NULL if all are in use. */
struct heap_walk *heap_walk_take(struct heap_walks *walks, const struct heap_thread *counter);

static inline void heap_walk_give_back(struct heap_walk *walk)
{
    __atomic_store_n(&walk->in_use, false, __ATOMIC_RELEASE);
}

/* `thread` may be NULL. */
void heap_walk_from(struct heap_walk *walk, const struct registers *registers,
                    struct heap_thread *counter, const struct thread *thread, void *function);
