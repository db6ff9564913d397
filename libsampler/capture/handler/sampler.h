/* What all threads of this process share. capture/process/session.c sets it up; the rest only read
 * it. */
#pragma once

#include "capture/handler/kernel.h"
#include "capture/timers/plan.h"
#include "format/active_clock.h"
#include "record/writer.h"

struct sampler {
    /* Its recording is NULL until the first start. Once set that stays mapped, though at exit to
     * private zeros. */
    struct writer writer;
    bool running; /* threads have timers, though the recording may be paused */

    /* The program has done something after which an open call could not be carried on exactly; see
     * handler/call_mark.h. */
    bool holds_every_call;

    struct plan plan; /* what each thread starts with */
    uint64_t tick_ns;

    /* SIGCHLD, while it has no handler. The kernel drops an ignored signal unless the thread that
     * it is aimed at blocks it; then it wakes another thread, whose epoll_wait fails. */
    signal_mask never_held;

    int pid;               /* 0 without a recording, or once a sandbox has ended it */
    recording_ref process; /* 0 if the recording had no room for it */

    /* libc's own, so that neither a sanitizer nor a fake-time library stands in between. */
    int (*clock_gettime)(clockid_t clock, struct timespec *now);
    int64_t clock_offset_ns; /* how far a time namespace is ahead of the recording's */
};

extern struct sampler sampler __attribute__((visibility("hidden")));

/* Keeps every handler from running on this thread. Returns the mask as it was. */
static inline signal_mask hold_all_signals(void)
{
    return change_signal_mask(SIG_BLOCK, ~sampler.never_held);
}

/* Such a child has our memory and its parent's TLS, but signals and limits of its own. The same is
 * said of any other child that no wrapper has set up. */
static inline bool in_vfork_child(void)
{
    return sampler.pid && KERNEL(SYS_getpid) != sampler.pid;
}

/* The recording's CLOCK_MONOTONIC. */
static inline uint64_t monotonic_ns(void)
{
    struct timespec now;
    sampler.clock_gettime(CLOCK_MONOTONIC, &now);
    return nanoseconds_of(now) - sampler.clock_offset_ns;
}

static inline uint32_t current_generation(void)
{
    return writer_generation(&sampler.writer);
}

static inline void count_loss(enum loss cause, uint64_t count)
{
    writer_count_loss(&sampler.writer, cause, count);
}

/* Makes this process write to that mapping. */
void sampler_use_recording(struct recording_header *recording, uint64_t mapped_size);
