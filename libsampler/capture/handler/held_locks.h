/* The locks that a thread holds or waits for, which wall mode adds to its samples. Only the thread
 * itself changes them, and its handler may look at any moment. */
#pragma once

#include "capture/handler/walk.h"

/* A thread that holds more is not known to hold the rest. */
enum { MOST_HELD_LOCKS = SAMPLE_MAX_LOCKS - 1 };

struct held_locks {
    uint32_t count;
    uint64_t awaited; /* a lock mark, or 0 */
    uintptr_t held[MOST_HELD_LOCKS];
};

static inline void held_locks_add(struct held_locks *locks, uintptr_t lock)
{
    uint32_t count = locks->count;
    if (count >= MOST_HELD_LOCKS)
        return;
    locks->held[count] = lock;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    locks->count = count + 1;
}

/* Returns whether it was there. */
static inline bool held_locks_remove(struct held_locks *locks, uintptr_t lock)
{
    const uint32_t count = locks->count;
    for (uint32_t i = count; i-- > 0;) {
        if (locks->held[i] != lock)
            continue;
        locks->held[i] = locks->held[count - 1];
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        locks->count = count - 1;
        return true;
    }
    return false;
}

/* Puts a frame for each lock below the innermost of a finished walk. */
void walk_add_locks(struct walk *walk, const struct held_locks *locks);
