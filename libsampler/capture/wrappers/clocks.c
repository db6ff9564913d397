/* Finds threads that never sleep but pace themselves by the clock, in step with the tick, so that
 * the tick timer meets them at the same few points of their cycle for ever.
 *
 * Such a thread reads a wall clock all the time, and its samples repeat. So do those of any long
 * loop; the precise timer tells the two apart, and the thread keeps it if its samples then vary. */
#include "capture/threads.h"
#include "capture/wrappers/hold.h"

enum { READS_PER_LOOK = 1024, LEAST_LOOKS = 4, LONGEST_REPEAT = 5, MOST_DOUBLINGS = 12 };

static bool shapes_repeat(const struct spin_watch *watch, uint32_t every)
{
    for (uint32_t i = watch->samples; i + every != watch->samples + SHAPES_KEPT; i++)
        if (watch->shapes[i % SHAPES_KEPT] != watch->shapes[(i + every) % SHAPES_KEPT])
            return false;
    return true;
}

static bool may_be_in_step(const struct spin_watch *watch)
{
    bool repeats = false;
    for (uint32_t every = 1; every <= LONGEST_REPEAT; every++)
        repeats |= shapes_repeat(watch, every);
    return repeats && watch->looks >= LEAST_LOOKS && watch->samples >= watch->next_try_samples;
}

__attribute__((noinline)) static void look_at(struct thread *thread)
{
    struct spin_watch *watch = &thread->spin_watch;
    watch->clock_reads_left = READS_PER_LOOK;
    if (!thread->plan.may_promote || !sampler.running || thread->lends_tls)
        return;
    if (watch->looks++ == 0) {
        watch->judged_samples = watch->samples;
        watch->switches = times_thread_blocked();
    }
    if (watch->samples - watch->judged_samples < SHAPES_KEPT)
        return;
    if (!thread->precise) {
        watch->promoted = may_be_in_step(watch) && times_thread_blocked() == watch->switches &&
                          thread_make_precise(thread);
    } else if (watch->promoted && shapes_repeat(watch, 1)) {
        thread_make_imprecise(thread);
        watch->tries += watch->tries < MOST_DOUBLINGS;
        watch->next_try_samples = watch->samples + (SHAPES_KEPT << watch->tries);
    } else {
        watch->tries = 0;
    }
    watch->looks = 0;
}

#define WRAP_CLOCK(function, is_wall_clock)                                                        \
    DECLARE_REAL(function);                                                                        \
    EXPORT int wrap_##function(long a, long b) __asm__(#function);                                 \
    EXPORT int wrap_##function(long a, long b)                                                     \
    {                                                                                              \
        struct thread *thread = this_thread.thread;                                                \
        if (thread && (is_wall_clock) && --thread->spin_watch.clock_reads_left < 0)                \
            look_at(thread);                                                                       \
        return ((int (*)(long, long))address_of_real(&real_##function))(a, b);                     \
    }

WRAP_CLOCK(clock_gettime,
           (int)a == CLOCK_MONOTONIC || (int)a == CLOCK_REALTIME || (int)a == CLOCK_MONOTONIC_RAW)
WRAP_CLOCK(gettimeofday, true)
