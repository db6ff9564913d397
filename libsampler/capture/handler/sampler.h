/* What all threads of this process share. capture/process/session.c sets it up; the rest only read
 * it. */
#pragma once

#include "capture/handler/kernel.h"
#include "format/active_clock.h"

/* How a thread is sampled. */
struct plan {
    uint64_t period_ns;
    bool wall;
    bool always_precise, may_promote; /* with neither, only the tick timer is used */
};

struct sampler {
    /* NULL until the first start. Once set it stays mapped, though at exit to private zeros. */
    struct recording_header *recording;
    uint64_t mapped_size;
    bool running;   /* threads have timers, though the recording may be paused */
    bool sandboxed; /* they never will again */

    struct plan plan; /* what each thread starts with */
    uint64_t tick_ns;

    /* SIGCHLD, while it has no handler. The kernel drops an ignored signal unless the thread that
     * it is aimed at blocks it; then it wakes another thread, whose epoll_wait fails. */
    signal_mask never_held;

    int pid;
    recording_ref process; /* 0 if the recording had no room for it */

    /* libc's own, so that neither a sanitizer nor a fake-time library stands in between. */
    int (*clock_gettime)(clockid_t clock, struct timespec *now);
};

extern struct sampler sampler __attribute__((visibility("hidden")));

/* Keeps every handler from running on this thread. Returns the mask as it was. */
static inline signal_mask hold_all_signals(void)
{
    return change_signal_mask(SIG_BLOCK, ~sampler.never_held);
}

static inline uint64_t monotonic_ns(void)
{
    struct timespec now;
    sampler.clock_gettime(CLOCK_MONOTONIC, &now);
    return nanoseconds_of(now);
}

static inline uint32_t current_generation(void)
{
    return __atomic_load_n(&sampler.recording->generation, __ATOMIC_RELAXED);
}

static inline struct generation_totals *current_totals(void)
{
    return &sampler.recording->totals[current_generation() & 1];
}

static inline void count_loss(enum loss cause, uint64_t count)
{
    __atomic_fetch_add(&current_totals()->losses[cause], count, __ATOMIC_RELAXED);
}
