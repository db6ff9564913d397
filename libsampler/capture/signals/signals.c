#include "capture/signals/signals.h"

#include "arch/thread_pointer.h"
#include "capture/handler/handler.h"
#include "capture/handler/program_signal.h"
#include "capture/handler/signal_stack.h"
#include "capture/linking/real.h"
#include "capture/signals/other_handlers.h"

#include <errno.h>
#include <sys/signalfd.h>

/* libc's own: a sanitizer's sigaction would put off our signal until its next check. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

DECLARE_REAL(sigaction);
DECLARE_REAL(signalfd);
DECLARE_REAL(pthread_sigmask);

static enum { SIGPROF_NOT_TAKEN, SIGPROF_SHARED, SIGPROF_LET_GO } sharing;
static bool reads_sigprof;

/* Go, Wine and emulators replace the thread pointer, through which our handler finds its TLS. */
__attribute__((no_stack_protector)) static void handle_with_own_tls(int signal, siginfo_t *info,
                                                                    void *context)
{
    const struct thread *thread = thread_of_timer(info);
    uintptr_t found = read_thread_pointer();
    uintptr_t own = thread && thread->handle ? thread_pointer_of(thread->handle) : found;
    if (own != found)
        write_thread_pointer(own);
    handle_sigprof(signal, info, context);
    if (own != found)
        write_thread_pointer(found);
}

static signal_handler *sigprof_entry(void)
{
    return can_write_thread_pointer() ? handle_with_own_tls : handle_sigprof;
}

static void install_handler(void)
{
    struct sigaction ours = {.sa_sigaction = sigprof_entry(),
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* More than sigfillset gives: not even a cancellation may start inside the handler. */
    set_mask_of(&ours.sa_mask, ~sampler.never_held);
    __sigaction(SIGPROF, &ours, NULL);
}

void signals_take_sigprof(void)
{
    if (sharing == SIGPROF_LET_GO)
        return;
    struct sigaction found;
    signal_mask mask = hold_all_signals();
    if (__sigaction(SIGPROF, NULL, &found) == 0 && found.sa_sigaction != sigprof_entry()) {
        set_program_action(&found);
        install_handler();
    }
    if (__atomic_exchange_n(&sharing, SIGPROF_SHARED, __ATOMIC_ACQ_REL) == SIGPROF_NOT_TAKEN)
        other_handlers_review(true);
    change_signal_mask(SIG_SETMASK, mask);
}

void signals_let_go(void)
{
    sharing = SIGPROF_LET_GO;
    other_handlers_review(false);
    if (this_thread.thread)
        signal_stack_give_back(this_thread.thread);
}

void signals_watch_sigchld(void)
{
    struct sigaction action = {0};
    sampler.never_held = SIGNAL_BIT(SIGCHLD);
    __sigaction(SIGCHLD, NULL, &action);
    signals_before_handler(SIGCHLD, action.sa_handler);
}

void signals_before_handler(int signal, sighandler_t handler)
{
    if (signal != SIGCHLD || handler == SIG_DFL || handler == SIG_IGN || !sampler.never_held)
        return;
    sampler.never_held = 0;
    if (sharing == SIGPROF_SHARED)
        install_handler();
}

bool program_uses_sigprof(void)
{
    return reads_sigprof || program_handles_sigprof();
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (action)
        signals_before_handler(signal, action->sa_handler);
    if (signal != SIGPROF)
        return other_handler_action(signal, action, old);
    if (sharing != SIGPROF_SHARED)
        return REAL(sigaction)(signal, action, old);
    const struct sigaction before = program_action();
    if (action && in_vfork_child()) {
        REAL(sigaction)(signal, action, NULL);
    } else if (action) {
        signal_mask mask = hold_all_signals();
        bool was_handled = program_handles_sigprof();
        set_program_action(action);
        install_handler();
        if (was_handled != program_handles_sigprof())
            other_handlers_review(true);
        change_signal_mask(SIG_SETMASK, mask);
    }
    if (old)
        *old = before;
    return 0;
}

/* Programs pass wild pointers to the next two on purpose, to see whether memory is readable. */
static bool can_stand_in(const void *given, void *old, size_t size)
{
    return sharing != SIGPROF_LET_GO && (!given || is_readable(given, size)) &&
           (!old || is_readable(old, size));
}

bool signals_raw_action(int signal, const struct kernel_action *given, struct kernel_action *old)
{
    if (!can_stand_in(given, old, sizeof *given))
        return false;
    struct sigaction action = {0}, before;
    if (given) {
        signals_before_handler(signal, given->handler);
        action = (struct sigaction){.sa_handler = given->handler, .sa_flags = (int)given->flags};
        set_mask_of(&action.sa_mask, given->mask);
    }
    bool concerns_us =
        signal == SIGPROF || action.sa_flags & SA_ONSTACK || other_handler_is_adapted(signal);
    if (!concerns_us || sigaction(signal, given ? &action : NULL, &before) != 0)
        return false;
    if (old)
        *old = (struct kernel_action){before.sa_handler, (unsigned)before.sa_flags,
                                      before.sa_restorer, mask_of(&before.sa_mask)};
    return true;
}

/* Returns 0 or a negative errno. */
static long change_program_mask(int how, const signal_mask *set, signal_mask *old)
{
    signal_mask real = change_signal_mask(SIG_BLOCK, 0);
    bool believed = program_blocks_sigprof(real);
    signal_mask before = real | (believed ? SIGNAL_BIT(SIGPROF) : 0), after = before;
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (set)
        after = how == SIG_BLOCK ? before | *set : how == SIG_UNBLOCK ? before & ~*set : *set;
    if (old)
        *old = before;
    if (!set)
        return 0;
    /* If it is really blocked, this is a signal handler, whose mask ends when it returns. */
    if (((real & SIGNAL_BIT(SIGPROF)) && !believed) || in_vfork_child()) {
        change_signal_mask(SIG_SETMASK, after);
        return 0;
    }
    if (sharing == SIGPROF_NOT_TAKEN && (after & SIGNAL_BIT(SIGPROF)))
        signals_take_sigprof();
    /* The belief must hold under the old mask and the new, for a signal that comes between. */
    note_program_mask(after & SIGNAL_BIT(SIGPROF));
    change_signal_mask(SIG_SETMASK, after & ~SIGNAL_BIT(SIGPROF));
    note_program_mask(after);
    return 0;
}

bool signals_raw_mask(int how, const signal_mask *set, signal_mask *old)
{
    return can_stand_in(set, old, sizeof *set) && change_program_mask(how, set, old) == 0;
}

static bool concerns_sigprof(const sigset_t *set)
{
    return this_thread.blocked_with_sigprof || (set && (mask_of(set) & SIGNAL_BIT(SIGPROF)));
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    if (!concerns_sigprof(set) || !bind_symbols() || sharing == SIGPROF_LET_GO)
        return REAL(pthread_sigmask)(how, set, old);
    /* As in glibc, its own two signals are never blocked. */
    signal_mask asked = set ? mask_of(set) & ~LIBC_SIGNALS : 0;
    return (int)-change_program_mask(how, set ? &asked : NULL, old ? &old->__val[0] : NULL);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int error = pthread_sigmask(how, set, old);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

EXPORT int signalfd(int fd, const sigset_t *set, int flags)
{
    int result = REAL(signalfd)(fd, set, flags);
    reads_sigprof |= result >= 0 && (mask_of(set) & SIGNAL_BIT(SIGPROF));
    if (reads_sigprof)
        sampler.holds_every_call = true;
    return result;
}

struct inherited_signal signals_before_exec(void)
{
    struct inherited_signal inherited = {
        .blocked = program_blocks_sigprof(change_signal_mask(SIG_BLOCK, 0)),
        .ignored = sharing == SIGPROF_SHARED && program_action().sa_handler == SIG_IGN};
    if (inherited.blocked)
        change_signal_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));
    if (inherited.ignored)
        set_real_disposition(SIG_IGN);
    return inherited;
}

void signals_after_exec(struct inherited_signal inherited)
{
    if (inherited.ignored)
        signals_take_sigprof();
    if (inherited.blocked)
        change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF));
}
