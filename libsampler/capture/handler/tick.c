#include "capture/handler/tick.h"

#include "capture/handler/samples.h"
#include "format/hash.h"

enum { START_ROUTINES = 64, MOST_OWED_PERIODS = 32 };

/* A thread that lives for a tick or two gets far more or less than its time, and on a shared core
 * it may never be running at one. What the threads of one start routine were owed when they ended
 * corrects the first sample of the next, so that together they get their true time. */
static struct account {
    void *routine;
    int64_t owed_ns;
} accounts[START_ROUTINES];

static struct account *account_of(const struct thread *thread)
{
    void *routine = thread->start.function, *there = NULL;
    struct account *account = &accounts[mix_hash(0, (uintptr_t)routine) % START_ROUTINES];
    __atomic_compare_exchange_n(&account->routine, &there, routine, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return routine && (!there || there == routine) ? account : NULL;
}

static int64_t draw_on(struct account *account, int64_t period_ns)
{
    int64_t drawn_ns = __atomic_load_n(&account->owed_ns, __ATOMIC_RELAXED);
    drawn_ns = drawn_ns < -period_ns / 2 ? -period_ns / 2 : drawn_ns;
    drawn_ns = drawn_ns > MOST_OWED_PERIODS * period_ns ? MOST_OWED_PERIODS * period_ns : drawn_ns;
    __atomic_fetch_sub(&account->owed_ns, drawn_ns, __ATOMIC_RELAXED);
    return drawn_ns;
}

/* Beside the precise timer it only keeps watch. */
static uint64_t interval_ns(const struct thread *thread)
{
    return thread->plan.always_precise ? sampler.tick_ns : thread->plan.period_ns;
}

void tick_arm(struct thread *thread, uint64_t after_ns)
{
    /* It fires on one of the first period's ticks, each as likely as the next, which gives even the
     * briefest threads their true time. */
    uint64_t first_ns =
        after_ns + random_below(thread, interval_ns(thread)) / sampler.tick_ns * sampler.tick_ns;
    thread->tick_sampled_to_ns = cpu_clock_ns(cpu_clock_of_thread(thread->tid)) + after_ns;
    set_timer(thread->tick_timer, first_ns + 1, interval_ns(thread));
}

void tick_on_signal(struct thread *thread, const ucontext_t *context, int overruns)
{
    uint64_t now_ns = monotonic_ns(), weight = interval_ns(thread) * (1 + (uint64_t)overruns);
    thread->tick_sampled_to_ns += weight;
    count_cpu_time(thread, cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID), now_ns);
    if (!recording_is_active(activity_of(thread), now_ns))
        return;
    struct registers registers;
    registers_from_context(&registers, context);
    struct account *account = thread->sampled_ns ? NULL : account_of(thread);
    int64_t drawn_ns = account ? draw_on(account, (int64_t)interval_ns(thread)) : 0;
    sample_running(thread, sample_stack(thread, &registers), now_ns, 1, weight + drawn_ns);
    thread->sampled_ns -= drawn_ns;
}

void tick_settle(struct thread *thread)
{
    int64_t owed_ns = (int64_t)(thread->active_cpu_ns - thread->sampled_ns);
    int64_t period_ns = (int64_t)interval_ns(thread);
    if (thread->plan.always_precise || thread->tick_timer == NO_TIMER ||
        owed_ns > MOST_OWED_PERIODS * period_ns)
        return;
    /* Its next signal would have made up for missed ticks as overruns. */
    if (owed_ns > 2 * period_ns && thread->writer.last_sample) {
        thread->writer.last_sample->weight += owed_ns;
        return;
    }
    struct account *account = account_of(thread);
    if (account)
        __atomic_fetch_add(&account->owed_ns, owed_ns, __ATOMIC_RELAXED);
}
