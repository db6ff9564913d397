/* A lock that cannot hang the program. Its holder runs with signals open, so a handler may stop it
 * there, as a garbage collector's does, or jump away. Waiters then give up. All zero is free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/single_threaded.h>

struct heap_lock {
    uint32_t state;
};

bool heap_lock_wait(struct heap_lock *lock);
void heap_lock_wake(struct heap_lock *lock);

enum { HEAP_LOCK_FREE, HEAP_LOCK_HELD, HEAP_LOCK_AWAITED, HEAP_LOCK_GIVEN_UP };

static inline bool heap_lock_take(struct heap_lock *lock)
{
    if (__libc_single_threaded) /* as malloc does */
        return true;
    uint32_t expected = HEAP_LOCK_FREE;
    return __atomic_compare_exchange_n(&lock->state, &expected, HEAP_LOCK_HELD, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED) ||
           heap_lock_wait(lock);
}

static inline void heap_lock_release(struct heap_lock *lock)
{
    if (!__libc_single_threaded &&
        __atomic_exchange_n(&lock->state, HEAP_LOCK_FREE, __ATOMIC_RELEASE) != HEAP_LOCK_HELD)
        heap_lock_wake(lock);
}
