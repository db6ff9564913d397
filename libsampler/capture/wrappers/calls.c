#include "capture/wrappers/calls.h"

#include "capture/handler/samples.h"
#include "capture/handler/timers.h"
#include "capture/signals/signals.h"
#include "capture/threads/threads.h"
#include "capture/wrappers/transfers.h"

#include <errno.h>

enum { CALLS_PER_LOOK = 64, SLOW_CALLS_PER_LOOK = 4, TICKS_PER_LOOK = 4 };
enum { MASKINGS_PER_TIMING = 256, LONGEST_MASKING_NS = 2000 };

/* The program's handlers may call wrappers or longjmp, so they wait. Then the mask is as before,
 * with `held` blocked and `released` not. */
__attribute__((noinline)) static void tell_timers(struct thread *thread, struct timer_event event,
                                                  signal_mask held, signal_mask released)
{
    const struct call_mark *mark = &thread->calls.mark;
    signal_mask before = hold_all_signals();
    /* A child that has not been set up yet, or never will be, must not write as its parent. */
    if (!in_vfork_child()) {
        thread->walk.wrapped_function = mark->function;
        timers_handle_here(thread, event, mark->traits & CALL_STATE_BITS ?: STATE_IO);
    }
    change_signal_mask(SIG_SETMASK, (before | held) & ~released);
}

static bool is_in_unarmed_call(const struct call_mark *mark)
{
    return mark->guard == GUARD_UNARMED &&
           mark_is_above(mark, (uintptr_t)__builtin_frame_address(0));
}

/* `outer` is the call that a signal handler interrupted to make this one, if any. */
static struct timer_event return_from(unsigned traits, const struct call_mark *outer)
{
    return (struct timer_event){.kind = EVENT_RETURN,
                                .place = is_in_unarmed_call(outer)    ? PLACE_UNARMED_CALL
                                         : traits & CALL_SELDOM_WAITS ? PLACE_KERNEL
                                                                      : PLACE_WAIT_END};
}

void calls_look_around(struct thread *thread)
{
    struct thread_calls *calls = &thread->calls;
    calls->until_look = CALLS_PER_LOOK;
    if (!sampler.running || (thread->lends_tls && KERNEL(SYS_gettid) != thread->tid))
        return;
    if (thread->timers.machine.state == TIMERS_PARKED)
        tell_timers(thread, return_from(CALL_SELDOM_WAITS, &calls->mark), 0, 0);
    uint64_t now_ns = monotonic_ns();
    if (now_ns - calls->counted_at_ns > sampler.tick_ns)
        calls->until_look = SLOW_CALLS_PER_LOOK;
    calls->counted_at_ns = now_ns;
    if (now_ns - calls->looked_at_ns < TICKS_PER_LOOK * sampler.tick_ns)
        return;
    calls->looked_at_ns = now_ns;
    enum timer_state state = thread->timers.machine.state;
    if (state == TIMERS_PAUSED || (state == TIMERS_ON_TICK && plan_of(thread)->timer == TIMER_AUTO))
        tell_timers(thread, return_from(CALL_SELDOM_WAITS, &calls->mark), 0, 0);
    threads_look_around(now_ns);
}

static bool was_interrupted(unsigned traits, long result)
{
    return traits & CALL_NONZERO_IF_WOKEN ? (int)result != 0 : (int)result == -1 && errno == EINTR;
}

static long finish_transfer(struct thread *thread, const struct blocking_call *call, long moved)
{
    if (!transfer_is_unfinished(call, moved))
        return moved;
    int error = errno;
    thread->calls.mark.has_moved = true;
    thread->calls.mark.guard = GUARD_MASKED;
    signal_mask before = change_signal_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));
    moved = transfer_finish(call, moved);
    change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF) & ~before);
    errno = error;
    return moved;
}

/* Repeats or finishes a call that our signal may have ended. */
static long carry_on(struct thread *thread, const struct blocking_call *call, long result)
{
    while (__atomic_exchange_n(&thread->calls.was_cut, false, __ATOMIC_RELAXED) &&
           !__atomic_load_n(&thread->calls.mark.was_ended, __ATOMIC_RELAXED)) {
        if (result > 0 && result == thread->calls.cut_result && call->traits & CALL_MOVES)
            return finish_transfer(thread, call, result);
        if (thread->calls.cut_result != -EINTR || !was_interrupted(0, result))
            break;
        errno = thread->calls.errno_before;
        result = call_plainly(call);
    }
    return result;
}

long call_finish_open(struct thread *thread, struct blocking_call *call, long result,
                      const struct call_mark *outer)
{
    if (thread->calls.was_cut)
        result = carry_on(thread, call, result);
    struct timer_event event = return_from(call->traits, outer);
    /* A signal of the program's that comes just as we repeat a call does not end it. So a thread
     * that relies on such signals gets none of ours in its calls. */
    event.interrupted = call->traits & CALL_REPEATABLE && was_interrupted(0, result);
    thread->calls.interrupted |= event.interrupted;
    if (thread->calls.needs_step)
        tell_timers(thread, event, 0, 0);
    thread->calls.was_cut = false;
    return result;
}

static void mask_signal(struct thread *thread)
{
    bool timed = ++thread->calls.masked % MASKINGS_PER_TIMING == 0;
    uint64_t start_ns = timed ? monotonic_ns() : 0;
    change_signal_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));
    uint64_t took_ns = timed ? monotonic_ns() - start_ns : 0;
    if (timed && took_ns < LONGEST_MASKING_NS)
        count_overheads(thread, took_ns * 2 * MASKINGS_PER_TIMING, 0);
}

/* The mark says GUARD_UNARMED, so the thread cannot change to the precise timer meanwhile. */
static long make_held_call(struct thread *thread, struct blocking_call *call,
                           const struct call_mark *outer)
{
    bool precise = uses_precise_timer(thread);
    bool disarms = call->traits & CALL_DISARMED || program_uses_sigprof();
    bool masks = call->traits & CALL_ALWAYS_MASKED || (precise && !disarms);
    signal_mask held = masks ? SIGNAL_BIT(SIGPROF) : 0;
    /* No signal will find the wait, so wall mode shows it from the start if it may be long. */
    if (precise && (disarms || (plan_of(thread)->wall && !(call->traits & CALL_SELDOM_WAITS)))) {
        struct timer_event event = return_from(CALL_SELDOM_WAITS, outer);
        event.kind = EVENT_CALL;
        event.place = disarms ? PLACE_UNARMED_CALL : event.place;
        tell_timers(thread, event, held, 0);
    } else if (masks) {
        mask_signal(thread);
    }
    if (precise && !disarms && !is_in_unarmed_call(outer))
        thread->calls.mark.guard = GUARD_MASKED;

    long result = call_plainly(call);

    struct timer_event event = return_from(call->traits, outer);
    event.interrupted = disarms && was_interrupted(call->traits, result);
    thread->calls.mark.guard = is_in_unarmed_call(outer) ? GUARD_UNARMED : GUARD_OPEN;
    if (thread->calls.needs_step)
        tell_timers(thread, event, 0, held);
    else if (masks)
        change_signal_mask(SIG_UNBLOCK, held);
    return result;
}

/* A raw clone that shares the thread's TLS has no state of its own to find. */
static long call_in_raw_clone(const struct thread *thread, const struct blocking_call *call)
{
    if (plan_of(thread)->timer != TIMER_PRECISE)
        return call_plainly(call);
    change_signal_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));
    long result = call_plainly(call);
    change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF));
    return result;
}

long call_with_guard(struct blocking_call *call)
{
    struct thread *thread = this_thread.thread;
    if (__builtin_expect(!thread, 0) && !(thread = thread_adopt_caller()))
        return call_plainly(call);
    if (__builtin_expect(thread->lends_tls, 0) && KERNEL(SYS_gettid) != thread->tid)
        return call_in_raw_clone(thread, call);

    struct thread_calls *calls = &thread->calls;
    const struct call_mark outer = calls->mark;
    bool held = must_be_held(thread, call->traits), on_trial = is_on_trial(thread);
    call_set_mark(thread, mark_of(call, held ? GUARD_UNARMED : GUARD_OPEN));
    if (on_trial)
        timers_count_unwrapped_blocks(thread);
    long result = held ? make_held_call(thread, call, &outer) : call_plainly(call);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!held)
        result = call_finish_open(thread, call, result, &outer);
    if (on_trial)
        calls->blocks_seen = thread_usage().ru_nvcsw;
    call_set_mark(thread, outer);
    calls_count_towards_look(thread);
    return result;
}

void calls_abandon(void)
{
    struct thread *thread = this_thread.thread;
    if (!thread || !thread->calls.mark.frame ||
        (thread->lends_tls && KERNEL(SYS_gettid) != thread->tid))
        return;
    bool was_masked = thread->calls.mark.guard == GUARD_MASKED;
    call_set_mark(thread, (struct call_mark){0});
    thread->calls.was_cut = false;
    if (was_masked)
        change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF));
}
