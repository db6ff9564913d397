#include "capture/handler/off_tick.h"

#include "capture/handler/objects.h"
#include "capture/handler/precise.h"
#include "capture/handler/thread_pool_lock.h"

enum { LEAST_RUN_NS = 60000000, SAMPLES_PER_LOOK = 4 };

/* Whether it has not blocked for a good while, and so is unlikely to do so outside a wrapper. */
static bool keeps_running(struct thread *thread)
{
    uint64_t switches = times_thread_blocked();
    if (switches != thread->run.switches || !thread->run.since_ns) {
        thread->run.switches = switches;
        thread->run.since_ns = thread->sampled_ns;
    }
    return thread->sampled_ns - thread->run.since_ns >= LEAST_RUN_NS;
}

/* In libc or a wrapper it may be on its way into a call that nothing would guard. */
static bool wrappers_would_guard(const struct thread *thread, const ucontext_t *context)
{
    uintptr_t address = context->uc_mcontext.gregs[REG_RIP];
    return thread->adopted_itself && !thread->lends_tls && this_thread.thread == thread &&
           !thread->careful && !thread->walk.wrapped_function &&
           !object_holds(&lasting_objects[OBJECT_LIBC], address) &&
           !object_holds(&lasting_objects[OBJECT_SAMPLER], address);
}

static void after_tick_sample(struct thread *thread, const ucontext_t *context)
{
    struct lockstep *lockstep = &thread->lockstep;
    bool advised = lockstep_on_tick(lockstep, &thread->walk);
    if (!advised && lockstep->unbroken % SAMPLES_PER_LOOK != 1)
        return;
    if (!keeps_running(thread) || !advised || !wrappers_would_guard(thread, context) ||
        !thread_pool_try_lock())
        return;
    lockstep_leave_tick(lockstep);
    if (precise_add_timer(thread))
        precise_take_over(thread);
    thread_pool_release_lock();
}

void off_tick_after_sample(struct thread *thread, const ucontext_t *context)
{
    struct lockstep *lockstep = &thread->lockstep;
    if (!thread->precise) {
        after_tick_sample(thread, context);
    } else if (lockstep_is_off_tick(lockstep)) {
        if (!lockstep_off_tick(lockstep, &thread->walk))
            precise_hand_back(thread);
        thread->record->precise |= lockstep->found;
    }
}
