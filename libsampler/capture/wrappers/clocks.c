/* Reading its CPU clock lets the scheduler take a thread off its core between ticks. Beside threads
 * that leave only at a tick, it then misses many or all of them. This finds such a thread. */
#include "capture/threads/threads.h"
#include "capture/wrappers/real.h"

enum { READS_PER_LOOK = 16, TICKS_REMEMBERED = 8 };

static bool has_missed_a_tick(const struct thread *thread, uint64_t cpu_ns)
{
    uint64_t ticks_per_sample = (thread->plan.period_ns + sampler.tick_ns - 1) / sampler.tick_ns;
    uint64_t last_ns = __atomic_load_n(&thread->counted_cpu_ns, __ATOMIC_RELAXED);
    return cpu_ns > last_ns + ticks_per_sample * sampler.tick_ns + sampler.tick_ns / 2;
}

/* It is moved when that happens twice in a short while, in which it has not blocked. */
__attribute__((noinline)) static void look_for_starvation(struct thread *thread)
{
    thread->starvation.clock_reads_left = READS_PER_LOOK;
    if (thread->precise || !thread->plan.may_promote || !sampler.running || thread->lends_tls)
        return;
    uint64_t cpu_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t since_ns = cpu_ns - thread->starvation.late_at_ns;
    if (since_ns < sampler.tick_ns || !has_missed_a_tick(thread, cpu_ns))
        return;
    uint64_t switches = times_thread_blocked();
    if (thread->starvation.late_at_ns && switches == thread->starvation.switches &&
        since_ns < TICKS_REMEMBERED * thread->plan.period_ns)
        thread_make_precise(thread, true);
    thread->starvation.late_at_ns = cpu_ns;
    thread->starvation.switches = switches;
}

static inline void note_reading(void)
{
    struct thread *thread = this_thread.thread;
    if (thread && --thread->starvation.clock_reads_left < 0)
        look_for_starvation(thread);
}

DECLARE_REAL(clock_gettime);
DECLARE_REAL(clock);

EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID)
        note_reading();
    return REAL(clock_gettime)(clock, now);
}

EXPORT clock_t clock(void)
{
    note_reading();
    return REAL(clock)();
}
