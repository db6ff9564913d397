#include "capture/threads/thread_pool_lock.h"

#include <linux/futex.h>

enum { UNLOCKED = 0, LOCKED, CONTENDED };

static uint32_t lock;

static bool thread_pool_try_lock(void)
{
    uint32_t expected = UNLOCKED;
    return __atomic_compare_exchange_n(&lock, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

void thread_pool_release_lock(void)
{
    if (__atomic_exchange_n(&lock, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        KERNEL(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, 1);
}

signal_mask thread_pool_lock(void)
{
    signal_mask before = hold_all_signals();
    if (!thread_pool_try_lock())
        while (__atomic_exchange_n(&lock, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
            KERNEL(SYS_futex, &lock, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
    return before;
}

void thread_pool_unlock(const signal_mask *restored)
{
    thread_pool_release_lock();
    change_signal_mask(SIG_SETMASK, *restored);
}
