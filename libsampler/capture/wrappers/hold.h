/* Makes a call that may block, so that our signal cannot disturb it and wall mode can see it.
 *
 * Every wrapped function takes only integers and pointers and returns one, so a single signature
 * passes them all through unchanged. Signal-safe; keeps errno as the call left it. */
#pragma once

#include "capture/handler/thread.h"
#include "capture/wrappers/real.h"

enum { MOST_ARGUMENTS = 7 };
typedef long any_function(long, long, long, long, long, long);
typedef long any_system_call(long, long, long, long, long, long, long);

enum {
    /* Masking our signal is no use, or would show: the call sets a mask of its own, waits for
     * signals, starts a program, or leaves the work to signal handlers. The timer is disarmed
     * instead. */
    HOLD_BY_DISARMING = 1,
    /* Even the tick timer's signal can end this call. */
    HOLD_ALWAYS = 2,
    /* It reports on a child: by its result, or by a siginfo_t that is its third argument. */
    RETURNS_CHILD = 4,
    DESCRIBES_CHILD = 8,
    /* A sleep that tells of a signal by any result but 0. Other calls do so by -1. */
    NONZERO_IF_WOKEN = 16,
};

struct blocking_call {
    void *function;
    enum thread_state state;
    unsigned flags;
    long arguments[MOST_ARGUMENTS];
};

long call_with_care(const struct blocking_call *call);

static inline long make_plain(const struct blocking_call *call)
{
    const long *a = call->arguments;
    return ((any_system_call *)call->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

/* The usual answer under default settings is no, at the cost of a few instructions. */
static inline bool call_needs_care(void)
{
    struct thread *thread = this_thread.thread;
    if (!thread)
        return __atomic_load_n(&sampler.running, __ATOMIC_RELAXED);
    return thread->careful || --thread->calls_to_skip < 0;
}

/* For calls that are too quick and too many to watch for a lock to the tick. */
static inline bool thread_is_careful(void)
{
    const struct thread *thread = this_thread.thread;
    return thread ? thread->careful : __atomic_load_n(&sampler.running, __ATOMIC_RELAXED);
}
