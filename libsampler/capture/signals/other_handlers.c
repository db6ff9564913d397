#include "capture/signals/other_handlers.h"

#include "arch/signal_frame.h"
#include "capture/handler/interruption.h"
#include "capture/handler/program_signal.h"
#include "capture/handler/signal_stack.h"
#include "capture/linking/real.h"

DECLARE_REAL(sigaction);

static struct asked_action {
    signal_handler *handler;
    signal_mask mask;
    int flags;
} asked[NSIG];
static signal_mask handled; /* the signals whose entry in `asked` is in force */
static signal_mask adapted; /* those of them for which the kernel has something else */
static bool should_adapt;

static signal_mask without_our_signal(signal_mask mask)
{
    return program_handles_sigprof() ? mask : mask & ~SIGNAL_BIT(SIGPROF);
}

/* A longjmp clears the mark, since it may leave the call. If the handler returns, it has not. */
__attribute__((noinline)) static void run_keeping_mark(int signal, siginfo_t *info, void *context,
                                                       struct thread *thread)
{
    const struct call_mark mark = thread->calls.mark;
    asked[signal].handler(signal, info, context);
    if (!thread->calls.mark.frame)
        call_set_mark(thread, mark);
}

/* Outside a call it leaves no frame of its own. */
static void run_asked(int signal, siginfo_t *info, void *context)
{
    struct thread *thread = thread_in_call(context);
    if (thread)
        run_keeping_mark(signal, info, context, thread);
    else
        asked[signal].handler(signal, info, context);
}

static void relay(int signal, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    const struct asked_action action = asked[signal];
    /* A handler that has replaced this one may be passing the signal on. */
    if (!signal_frame_is_own(context, __builtin_dwarf_cfa())) {
        action.handler(signal, info, context);
        return;
    }
    interruption_by_program(signal, context);
    signal_mask mask = mask_at_signal(context) | without_our_signal(action.mask) |
                       (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
    run_program_handler(run_asked, action.flags, mask, signal, info, context);
}

/* For a handler that the kernel has given the right stack and mask. */
static void relay_in_place(int signal, siginfo_t *info, void *context)
{
    if (!signal_frame_is_own(context, __builtin_dwarf_cfa())) {
        asked[signal].handler(signal, info, context);
        return;
    }
    interruption_by_program(signal, context);
    run_asked(signal, info, context);
}

static bool is_relay(const void *handler)
{
    return handler == relay || handler == relay_in_place;
}

/* Faults end no call, and their handlers are the ones that runtimes inspect and chain. */
static bool may_end_calls(int signal)
{
    const signal_mask faults = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |
                               SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) |
                               SIGNAL_BIT(SIGABRT);
    return !(faults & SIGNAL_BIT(signal));
}

/* Returns whether that changed it. */
static bool adapt(int signal, struct sigaction *action)
{
    signal_mask mask = mask_of(&action->sa_mask);
    if (!(action->sa_flags & SA_ONSTACK) || program_knows_our_stack) {
        set_mask_of(&action->sa_mask, without_our_signal(mask));
        if (action->sa_flags & SA_ONSTACK || !may_end_calls(signal))
            return mask != mask_of(&action->sa_mask);
        action->sa_sigaction = relay_in_place;
        action->sa_flags |= SA_SIGINFO;
        return true;
    }
    action->sa_sigaction = relay;
    action->sa_flags |= SA_SIGINFO;
    set_mask_of(&action->sa_mask, ~sampler.never_held);
    return true;
}

static void undo_adapting(struct sigaction *action, const struct asked_action *original)
{
    bool was_reset = action->sa_handler == SIG_DFL && action->sa_flags & SA_RESETHAND;
    if (is_relay(action->sa_sigaction))
        action->sa_sigaction = original->handler;
    if (action->sa_sigaction != original->handler && !was_reset)
        return;
    action->sa_flags = (action->sa_flags & ~SA_SIGINFO) | (original->flags & SA_SIGINFO);
    set_mask_of(&action->sa_mask, original->mask & ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)));
}

static void set_bit(signal_mask *signals, int signal, bool value)
{
    if (value)
        __atomic_fetch_or(signals, SIGNAL_BIT(signal), __ATOMIC_RELAXED);
    else
        __atomic_fetch_and(signals, ~SIGNAL_BIT(signal), __ATOMIC_RELAXED);
}

/* Its runtime preempts by SIGURG, with this very action. */
static bool is_gos(int signal, const struct sigaction *action)
{
    const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    return signal == SIGURG && (action->sa_flags & flags) == flags &&
           (mask_of(&action->sa_mask) | LIBC_SIGNALS) == ~(signal_mask)0;
}

bool other_handler_is_adapted(int signal)
{
    return signal > 0 && signal < NSIG && adapted & SIGNAL_BIT(signal);
}

int other_handler_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (signal <= 0 || signal >= NSIG)
        return REAL(sigaction)(signal, action, old);
    const struct asked_action before = asked[signal];
    bool was_adapted = other_handler_is_adapted(signal);
    bool is_handler = action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
                      !is_relay(action->sa_sigaction);
    bool is_noted = action && (is_handler || handled & SIGNAL_BIT(signal)) &&
                    !is_relay(action->sa_sigaction) && !(should_adapt && in_vfork_child());
    struct sigaction edited;
    bool edit = false;
    if (is_noted && is_handler) {
        program_knows_our_stack |= is_gos(signal, action);
        asked[signal] = (struct asked_action){action->sa_sigaction, mask_of(&action->sa_mask),
                                              action->sa_flags};
        edited = *action;
        edit = should_adapt && adapt(signal, &edited);
    }
    if (REAL(sigaction)(signal, edit ? &edited : action, old) != 0)
        return -1;
    if (old && (was_adapted || is_relay(old->sa_sigaction)))
        undo_adapting(old, &before);
    if (is_noted) {
        set_bit(&handled, signal, is_handler);
        set_bit(&adapted, signal, edit);
    }
    return 0;
}

void other_handlers_review(bool adapting)
{
    int error = errno;
    should_adapt = adapting;
    struct sigaction action;
    for (int signal = 1; signal < NSIG; signal++)
        if (handled & SIGNAL_BIT(signal) && other_handler_action(signal, NULL, &action) == 0 &&
            action.sa_sigaction == asked[signal].handler)
            other_handler_action(signal, &action, NULL);
    errno = error;
}

sighandler_t other_handler_replaced(int signal, sighandler_t old, sighandler_t handler)
{
    if (old == SIG_ERR)
        return old;
    if (is_relay(old))
        old = (sighandler_t)(void *)asked[signal].handler;
    if (handler == SIG_HOLD)
        return old;
    if (other_handler_is_adapted(signal) && !in_vfork_child())
        set_bit(&adapted, signal, false);
    /* One that is for a single signal may have had it by the time that it is set again. */
    struct sigaction action;
    if (should_adapt && handler != SIG_DFL && handler != SIG_IGN &&
        REAL(sigaction)(signal, NULL, &action) == 0 && !(action.sa_flags & SA_RESETHAND))
        other_handler_action(signal, &action, NULL);
    return old;
}
