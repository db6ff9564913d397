#include "capture/handler/brief_threads.h"

#include "format/hash.h"

enum { START_ROUTINES = 64, MOST_OWED_PERIODS = 32 };

static struct balance {
    void *routine;
    int64_t owed_ns;
} balances[START_ROUTINES];

static struct balance *balance_of(const struct thread *thread)
{
    void *routine = thread->start.function, *there = NULL;
    struct balance *balance = &balances[mix_hash(0, (uintptr_t)routine) % START_ROUTINES];
    __atomic_compare_exchange_n(&balance->routine, &there, routine, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return routine && (!there || there == routine) ? balance : NULL;
}

int64_t brief_threads_draw(const struct thread *thread)
{
    struct balance *balance = balance_of(thread);
    if (!balance)
        return 0;
    int64_t period_ns = (int64_t)plan_of(thread)->period_ns;
    int64_t drawn_ns = __atomic_load_n(&balance->owed_ns, __ATOMIC_RELAXED);
    drawn_ns = drawn_ns < -period_ns / 2 ? -period_ns / 2 : drawn_ns;
    drawn_ns = drawn_ns > MOST_OWED_PERIODS * period_ns ? MOST_OWED_PERIODS * period_ns : drawn_ns;
    __atomic_fetch_sub(&balance->owed_ns, drawn_ns, __ATOMIC_RELAXED);
    return drawn_ns;
}

void brief_threads_settle(struct thread *thread)
{
    int64_t owed_ns = (int64_t)(thread->account.active_cpu_ns - thread->account.sampled_ns);
    int64_t period_ns = (int64_t)plan_of(thread)->period_ns;
    if (owed_ns > MOST_OWED_PERIODS * period_ns)
        return;
    /* Its next signal would have made up for missed ticks as overruns. */
    if (owed_ns > 2 * period_ns && thread->writer.last_sample && thread->writer.samples.block) {
        thread->writer.last_sample->weight += owed_ns;
        return;
    }
    struct balance *balance = balance_of(thread);
    if (balance)
        __atomic_fetch_add(&balance->owed_ns, owed_ns, __ATOMIC_RELAXED);
}
