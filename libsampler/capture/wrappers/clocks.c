/* Finds the threads that never sleep and that the tick timer still measures wrongly. Both kinds
 * read a clock all the time. */
#include "capture/threads.h"
#include "capture/wrappers/hold.h"

#include <sys/time.h>

enum { READS_PER_LOOK = 1024, LEAST_LOOKS = 4, LONGEST_REPEAT = 5, MOST_DOUBLINGS = 12 };
enum { CPU_READS_PER_LOOK = 16, STARVED_TICKS = 2 };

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

/* One that paces itself by a wall clock, in step with the tick, is met at the same few points of
 * its cycle for ever. Its samples repeat, but so do those of any long loop; the precise timer tells
 * the two apart, and the thread keeps it if its samples then vary. */
__attribute__((noinline)) static void look_for_lockstep(struct thread *thread)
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
                          thread_make_precise(thread, 0);
    } else if (watch->promoted && shapes_repeat(watch, 1)) {
        thread_make_imprecise(thread);
        watch->tries += watch->tries < MOST_DOUBLINGS;
        watch->next_try_samples = watch->samples + (SHAPES_KEPT << watch->tries);
    } else {
        watch->tries = 0;
    }
    watch->looks = 0;
}

/* Reading its CPU clock lets the scheduler take a thread off its core between ticks. Beside threads
 * that leave only at a tick, it then misses nearly all of them. */
__attribute__((noinline)) static void look_for_starvation(struct thread *thread)
{
    thread->starvation.clock_reads_left = CPU_READS_PER_LOOK;
    if (thread->precise || !thread->plan.may_promote || !sampler.running || thread->lends_tls)
        return;
    uint64_t due_ns = __atomic_load_n(&thread->tick_due_ns, __ATOMIC_RELAXED);
    uint64_t cpu_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns < due_ns + sampler.tick_ns)
        return;
    uint64_t switches = times_thread_blocked();
    if (thread->starvation.due_ns != due_ns) {
        thread->starvation.due_ns = due_ns;
        thread->starvation.switches = switches;
    } else if (switches == thread->starvation.switches &&
               cpu_ns >= due_ns + STARVED_TICKS * sampler.tick_ns) {
        thread_make_precise(thread, cpu_ns - due_ns);
    }
}

static inline void note_reading(clockid_t clock)
{
    struct thread *thread = this_thread.thread;
    if (!thread)
        return;
    if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID) {
        if (--thread->starvation.clock_reads_left < 0)
            look_for_starvation(thread);
    } else if (--thread->spin_watch.clock_reads_left < 0) {
        look_for_lockstep(thread);
    }
}

DECLARE_REAL(clock_gettime);
DECLARE_REAL(gettimeofday);
DECLARE_REAL(clock);

EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
    note_reading(clock);
    return REAL(clock_gettime)(clock, now);
}

EXPORT int gettimeofday(struct timeval *now, void *zone)
{
    note_reading(CLOCK_REALTIME);
    return REAL(gettimeofday)(now, zone);
}

EXPORT clock_t clock(void)
{
    note_reading(CLOCK_PROCESS_CPUTIME_ID);
    return REAL(clock)();
}
