/* The lock over the threads' states and timers; see capture/threads/thread_pool.h. */
#pragma once

#include "capture/handler/sampler.h"

/* Blocks all signals while it is held. */
signal_mask thread_pool_lock(void);
void thread_pool_unlock(const signal_mask *restored);
#define LOCK_THREAD_POOL()                                                                         \
    __attribute__((cleanup(thread_pool_unlock), unused)) signal_mask pool_lock = thread_pool_lock()

/* For a fork child. */
void thread_pool_release_lock(void);
