#include "capture/heap/lock.h"

#include "capture/handler/sampler.h"

#include <linux/futex.h>

enum { SPINS = 2000, LONGEST_WAIT_S = 2 };

static bool change(struct heap_lock *lock, uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(&lock->state, &from, to, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

bool heap_lock_wait(struct heap_lock *lock)
{
    for (int spin = 0; spin < SPINS; spin++) {
        uint32_t state = __atomic_load_n(&lock->state, __ATOMIC_RELAXED);
        if (state == HEAP_LOCK_FREE && change(lock, state, HEAP_LOCK_HELD))
            return true;
        if (state >= HEAP_LOCK_AWAITED)
            break;
    }
    struct timespec deadline = {0};
    for (long result = 0;;) {
        if (change(lock, HEAP_LOCK_FREE, HEAP_LOCK_AWAITED))
            return true;
        if (result == -ETIMEDOUT)
            change(lock, HEAP_LOCK_AWAITED, HEAP_LOCK_GIVEN_UP);
        change(lock, HEAP_LOCK_HELD, HEAP_LOCK_AWAITED);
        if (__atomic_load_n(&lock->state, __ATOMIC_RELAXED) == HEAP_LOCK_GIVEN_UP)
            return false;
        /* Signals must not start the wait anew, but a wake shows that the lock is in use. */
        if (result != -EINTR) {
            sampler.clock_gettime(CLOCK_MONOTONIC, &deadline);
            deadline.tv_sec += LONGEST_WAIT_S;
        }
        result = KERNEL(SYS_futex, &lock->state, FUTEX_WAIT_BITSET_PRIVATE, HEAP_LOCK_AWAITED,
                        &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
    }
}

void heap_lock_wake(struct heap_lock *lock)
{
    KERNEL(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
