#include "capture/handler/off_tick.h"

#include "capture/handler/code_search.h"
#include "capture/handler/objects.h"
#include "capture/handler/precise.h"
#include "capture/handler/thread_pool_lock.h"

enum { LEAST_RUN_NS = 60000000, MOST_SAMPLES_IN_LIBC = 4 };

static void begin_run(struct thread *thread, uint64_t switches)
{
    thread->run.switches = switches;
    thread->run.since_ns = thread->sampled_ns;
}

/* Whether it has not blocked for a good while, and so is unlikely to do so outside a wrapper. */
static bool keeps_running(struct thread *thread)
{
    if (thread->sampled_ns - thread->run.since_ns < LEAST_RUN_NS)
        return false;
    uint64_t switches = times_thread_blocked();
    if (switches == thread->run.switches)
        return true;
    begin_run(thread, switches);
    return false;
}

/* In libc it may just have passed a wrapper, on its way into a call that nothing would guard. Not
 * so one that the tick meets there time after time. */
static bool wrappers_would_guard(struct thread *thread, const ucontext_t *context)
{
    const struct code_object *object = lasting_object_at(context->uc_mcontext.gregs[REG_RIP]);
    bool in_libc = object == &lasting_objects[OBJECT_LIBC];
    thread->run.samples_in_libc = in_libc ? thread->run.samples_in_libc + 1 : 0;
    return thread->adopted_itself && !thread->lends_tls && this_thread.thread == thread &&
           !thread->careful && !thread->walk.wrapped_function &&
           object != &lasting_objects[OBJECT_SAMPLER] &&
           (!in_libc || thread->run.samples_in_libc > MOST_SAMPLES_IN_LIBC);
}

static void leave_tick(struct thread *thread, enum advice advice)
{
    if (!thread_pool_try_lock())
        return;
    if (precise_add_timer(thread)) {
        lockstep_leave_tick(&thread->lockstep, advice);
        precise_take_over(thread);
    }
    thread_pool_release_lock();
}

static void after_tick_sample(struct thread *thread, const ucontext_t *context)
{
    enum advice advice = lockstep_on_tick(&thread->lockstep, &thread->walk);
    bool guarded = wrappers_would_guard(thread, context);
    if (!thread->run.since_ns)
        begin_run(thread, times_thread_blocked());
    if (advice == STAY_ON_TICK || !guarded)
        return;
    /* A mere check is not worth the risk to a call that could not be restarted. */
    if (keeps_running(thread) &&
        (advice == LEAVE_TICK || !executable_may_call_kernel(&thread->walk.memory)))
        leave_tick(thread, advice);
}

void off_tick_after_sample(struct thread *thread, const ucontext_t *context)
{
    struct lockstep *lockstep = &thread->lockstep;
    if (!thread->precise) {
        after_tick_sample(thread, context);
    } else if (lockstep_is_off_tick(lockstep)) {
        if (!lockstep_off_tick(lockstep, &thread->walk))
            precise_hand_back(thread);
        thread->writer.record->precise |= lockstep->found;
    }
}
