#include "capture/wrappers/hold.h"

#include "capture/handler/precise.h"
#include "capture/handler/rules.h"
#include "capture/process/exit_notice.h"
#include "capture/threads/threads.h"
#include "capture/timers/phase_lock.h"
#include "capture/wrappers/signals.h"

enum { CALLS_SKIPPED_UNWATCHED = 64 };

struct held_call {
    struct thread *thread;
    const struct blocking_call *call;
    struct registers registers;
    struct wait wait;
};

/* The signal is also let in if it was held already, in case a longjmp left an earlier call. Only
 * a handler on an alternate stack, which may be small, keeps it out. */
static signal_mask bit_to_release(signal_mask before)
{
    stack_t stack = {0};
    if (before & SIGNAL_BIT(SIGPROF))
        KERNEL(SYS_sigaltstack, NULL, &stack);
    return stack.ss_flags & SS_ONSTACK ? 0 : SIGNAL_BIT(SIGPROF);
}

static long make_masked(const struct blocking_call *call)
{
    signal_mask before = change_signal_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));
    long result = make_plain(call);
    change_signal_mask(SIG_UNBLOCK, bit_to_release(before));
    return result;
}

static void begin_wait(void *argument)
{
    struct held_call *held = argument;
    held->wait = precise_begin_wait(held->thread, &held->registers, held->call->state);
}

static void after_call(void *argument)
{
    struct held_call *held = argument;
    struct thread *thread = held->thread;
    if (held->wait.state)
        precise_end_wait(thread, &held->wait);
    if (thread->precise && (thread->schedule.parked || thread->schedule.set_aside))
        precise_resume(thread, &held->registers);
}

/* The program's handlers may call wrappers or longjmp, so they wait. Returns the mask as it was. */
__attribute__((noinline)) static signal_mask run_undisturbed(void (*step)(void *),
                                                             struct held_call *held)
{
    signal_mask before = hold_all_signals();
    registers_of_caller(&held->registers);
    call_on_stack(step, held, held->thread);
    return before;
}

static bool was_woken_by_signal(const struct blocking_call *call, int result)
{
    return call->state == STATE_SLEEP && (call->flags & NONZERO_IF_WOKEN ? result : result == -1);
}

static long make_held(struct thread *thread, const struct blocking_call *call)
{
    struct held_call held;
    held.thread = thread;
    held.call = call;
    held.wait.state = STATE_RUNNING;
    bool disarm = (call->flags & HOLD_BY_DISARMING) || program_uses_sigprof();
    signal_mask held_bit = disarm && !(call->flags & HOLD_ALWAYS) ? 0 : SIGNAL_BIT(SIGPROF);
    signal_mask before = 0;
    /* A child that has not been set up yet, or never will be, must not write as its parent. */
    if ((disarm || thread->plan.wall || thread->schedule.parked) &&
        KERNEL(SYS_getpid) != sampler.pid)
        return make_plain(call);
    thread->held_calls++;
    if (disarm) {
        thread->schedule.ticks_aside = 0;
        thread->schedule.set_aside = true;
        set_timer(thread->precise_timer, 0, 0);
    }
    if (thread->plan.wall) {
        before = run_undisturbed(begin_wait, &held);
        change_signal_mask(SIG_SETMASK, before | held_bit);
    } else if (held_bit) {
        before = change_signal_mask(SIG_BLOCK, held_bit);
    }

    long result = make_plain(call);

    /* A signal handler's own call may have cleared this. The signal that was held arrives next. */
    thread->walk.wrapped_function = (uintptr_t)call->function;
    /* Time in a sleep that a signal ended was its handler's, and is the tick's to place. */
    if (disarm && was_woken_by_signal(call, (int)result) && !thread->plan.wall)
        thread->schedule.parked = true;
    signal_mask released = held_bit ? bit_to_release(before) : 0;
    if (held.wait.state || thread->schedule.parked || thread->schedule.set_aside)
        change_signal_mask(SIG_SETMASK, run_undisturbed(after_call, &held) & ~released);
    else
        change_signal_mask(SIG_UNBLOCK, released);
    return result;
}

static int child_reported(const struct blocking_call *call, int result)
{
    const siginfo_t *description = (const siginfo_t *)call->arguments[2];
    if (call->flags & DESCRIBES_CHILD)
        return result == 0 && description ? description->si_pid : 0;
    return call->flags & RETURNS_CHILD ? result : 0;
}

long call_with_care(const struct blocking_call *call)
{
    if (rules_may_be_calling())
        return make_plain(call);
    struct thread *thread = thread_adopt_caller();
    if (!thread) {
        if (this_thread.thread)
            this_thread.thread->calls_to_skip = CALLS_SKIPPED_UNWATCHED;
        return make_plain(call);
    }
    if (thread->lends_tls && KERNEL(SYS_gettid) != thread->tid)
        return thread->precise ? make_masked(call) : make_plain(call);

    thread->walk.wrapped_function = (uintptr_t)call->function;
    uint64_t before_ns = thread->plan.may_promote ? phase_watch_before(thread) : 0;
    long result = thread->precise             ? make_held(thread, call)
                  : call->flags & HOLD_ALWAYS ? make_masked(call)
                                              : make_plain(call);
    if (before_ns)
        phase_watch_after(thread, before_ns);
    else
        thread->calls_to_skip = CALLS_SKIPPED_UNWATCHED;
    threads_look_around(thread);
    if (thread->plan.wall)
        death_note_child(child_reported(call, (int)result));
    thread->walk.wrapped_function = 0;
    return result;
}
