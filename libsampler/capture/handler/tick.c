#include "capture/handler/tick.h"

#include "capture/handler/hash.h"
#include "capture/handler/samples.h"

enum { START_ROUTINES = 64, MOST_OWED_PERIODS = 32 };

/* The time of threads that ended without any sample, for the next one that runs the same routine.
 */
static struct bequest {
    void *routine;
    uint64_t weight_ns;
} bequests[START_ROUTINES];

static struct bequest *bequest_for(const struct thread *thread)
{
    void *routine = thread->start.function, *there = NULL;
    struct bequest *bequest = &bequests[mix_hash(0, (uintptr_t)routine) % START_ROUTINES];
    __atomic_compare_exchange_n(&bequest->routine, &there, routine, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return routine && (!there || there == routine) ? bequest : NULL;
}

/* Beside the precise timer it only keeps watch. */
static uint64_t interval_ns(const struct thread *thread)
{
    return thread->plan.always_precise ? sampler.tick_ns : thread->plan.period_ns;
}

void tick_arm(struct thread *thread)
{
    /* It fires on one of the first period's ticks, each as likely as the next, which gives even the
     * briefest threads their true time. */
    uint64_t first_ns =
        random_below(thread, interval_ns(thread)) / sampler.tick_ns * sampler.tick_ns;
    thread->tick_due_ns = cpu_clock_ns(cpu_clock_of_thread(thread->tid)) + first_ns;
    set_timer(thread->tick_timer, first_ns + 1, interval_ns(thread));
}

void tick_on_signal(struct thread *thread, const ucontext_t *context, int overruns)
{
    uint64_t now_ns = monotonic_ns(), weight_ns = interval_ns(thread) * (1 + (uint64_t)overruns);
    thread->tick_due_ns += weight_ns;
    count_cpu_time(thread, cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID), now_ns);
    if (!recording_is_active(activity_of(thread), now_ns))
        return;
    struct registers registers;
    registers_from_context(&registers, context);
    struct bequest *bequest = thread->last_sample ? NULL : bequest_for(thread);
    if (bequest)
        weight_ns += __atomic_exchange_n(&bequest->weight_ns, 0, __ATOMIC_RELAXED);
    sample_running(thread, sample_stack(thread, &registers), now_ns, 1, weight_ns);
}

/* A thread that shares its core can be off it at tick after tick. The next signal makes that up as
 * overruns, so the last sample does the same for a signal that never came. */
void tick_settle(struct thread *thread, uint64_t cpu_ns)
{
    if (thread->precise || thread->tick_timer == NO_TIMER || cpu_ns < thread->tick_due_ns ||
        !recording_is_active(activity_of(thread), monotonic_ns()))
        return;
    uint64_t periods = (cpu_ns - thread->tick_due_ns) / interval_ns(thread);
    if (periods == 0 || periods > MOST_OWED_PERIODS)
        return;
    struct bequest *bequest = thread->last_sample ? NULL : bequest_for(thread);
    if (bequest)
        __atomic_fetch_add(&bequest->weight_ns, periods * interval_ns(thread), __ATOMIC_RELAXED);
    else if (thread->last_sample && thread->samples.block)
        thread->last_sample->weight_ns += periods * interval_ns(thread);
}
