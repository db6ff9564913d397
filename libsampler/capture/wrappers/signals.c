#include "capture/wrappers/signals.h"

#include "capture/handler/handler.h"
#include "capture/handler/program_signal.h"
#include "capture/handler/rules.h"
#include "capture/threads/thread_pool.h"
#include "capture/wrappers/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/signalfd.h>

enum {
    LEAST_SIGNAL_STACK = 4 << 10,  /* the kernel's frame with AVX-512, and our handler's entry */
    ROOMY_SIGNAL_STACK = 32 << 10, /* the frames of two signals, and a modest handler */
};

/* libc's own: a sanitizer's sigaction would put off our signal until its next check. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

DECLARE_REAL(sigaction);
DECLARE_REAL(sigaltstack);
DECLARE_REAL(signalfd);
DECLARE_REAL(pthread_sigmask);

static bool taken, reads_sigprof, has_small_stacks;
static uint32_t sigaltstack_calls;
static signal_mask
    edited_handlers; /* those whose real mask differs from the program's in SIGPROF */

/* A vfork child shares this memory, but has dispositions and a mask of its own. */
static bool in_vfork_child(void)
{
    return sampler.pid && KERNEL(SYS_getpid) != sampler.pid;
}

static void install_handler(void)
{
    /* The program's handler runs from ours, and may need to be on the stack that it asked for. */
    int on_stack = program_handles_sigprof() ? program_action().sa_flags & SA_ONSTACK : SA_ONSTACK;
    struct sigaction ours = {.sa_sigaction = handle_sigprof,
                             .sa_flags = SA_SIGINFO | SA_RESTART | on_stack};
    /* More than sigfillset gives: not even a cancellation may start inside the handler. */
    set_mask_of(&ours.sa_mask, ~sampler.never_held);
    __sigaction(SIGPROF, &ours, NULL);
}

void signals_take_sigprof(void)
{
    struct sigaction found;
    signal_mask mask = hold_all_signals();
    if (__sigaction(SIGPROF, NULL, &found) == 0 && found.sa_sigaction != handle_sigprof) {
        set_program_action(&found);
        install_handler();
    }
    __atomic_store_n(&taken, true, __ATOMIC_RELEASE);
    change_signal_mask(SIG_SETMASK, mask);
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
    if (taken && !sampler.sandboxed)
        install_handler();
}

bool program_uses_sigprof(void)
{
    return reads_sigprof || program_handles_sigprof();
}

/* The program's other handlers are sampled too, even if they block everything, unless there may be
 * no room for that or the program needs its own SIGPROF kept out. */
static bool needs_other_mask(const struct sigaction *action)
{
    bool blocks = mask_of(&action->sa_mask) & SIGNAL_BIT(SIGPROF);
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN)
        return false;
    if (action->sa_flags & SA_ONSTACK)
        return !blocks && has_small_stacks;
    return blocks && taken && !program_handles_sigprof();
}

static void flip_sigprof(sigset_t *set)
{
    set_mask_of(set, mask_of(set) ^ SIGNAL_BIT(SIGPROF));
}

static int other_signal_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction edited;
    bool edit = action && needs_other_mask(action);
    if (edit) {
        edited = *action;
        flip_sigprof(&edited.sa_mask);
    }
    if (REAL(sigaction)(signal, edit ? &edited : action, old) != 0)
        return -1;
    if (old && (edited_handlers & SIGNAL_BIT(signal)) && old->sa_handler != SIG_DFL)
        flip_sigprof(&old->sa_mask);
    if (edit)
        __atomic_fetch_or(&edited_handlers, SIGNAL_BIT(signal), __ATOMIC_RELAXED);
    else if (action && (edited_handlers & SIGNAL_BIT(signal)) && !in_vfork_child())
        __atomic_fetch_and(&edited_handlers, ~SIGNAL_BIT(signal), __ATOMIC_RELAXED);
    return 0;
}

static void review_other_handlers(void)
{
    if (sampler.sandboxed)
        return;
    int error = errno;
    struct sigaction action;
    for (int signal = 1; signal < NSIG; signal++)
        if (signal != SIGPROF && other_signal_action(signal, NULL, &action) == 0 &&
            needs_other_mask(&action) != !!(edited_handlers & SIGNAL_BIT(signal)))
            other_signal_action(signal, &action, NULL);
    errno = error;
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (action)
        signals_before_handler(signal, action->sa_handler);
    if (signal != SIGPROF)
        return other_signal_action(signal, action, old);
    if (!taken || sampler.sandboxed)
        return REAL(sigaction)(signal, action, old);
    const struct sigaction before = program_action();
    if (action && in_vfork_child()) {
        REAL(sigaction)(signal, action, NULL);
    } else if (action) {
        signal_mask mask = hold_all_signals();
        set_program_action(action);
        install_handler();
        change_signal_mask(SIG_SETMASK, mask);
        if (edited_handlers)
            review_other_handlers();
    }
    if (old)
        *old = before;
    return 0;
}

long change_program_mask(int how, const signal_mask *set, signal_mask *old)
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
    /* If it is blocked in earnest, this is a signal handler, whose mask ends when it returns. */
    if (((real & SIGNAL_BIT(SIGPROF)) && !believed) || in_vfork_child()) {
        change_signal_mask(SIG_SETMASK, after);
        return 0;
    }
    if (!taken && (after & SIGNAL_BIT(SIGPROF)))
        signals_take_sigprof();
    /* The belief must hold under the old mask and the new, for a signal that comes between. */
    note_program_mask(after & SIGNAL_BIT(SIGPROF));
    change_signal_mask(SIG_SETMASK, after & ~SIGNAL_BIT(SIGPROF));
    note_program_mask(after);
    return 0;
}

/* A handler that leaves a wrapped call by longjmp would leave our signal held. */
static void release_hold(void)
{
    const struct thread *thread = this_thread.thread;
    if (thread && thread->precise && thread->walk.wrapped_function && !program_uses_sigprof() &&
        !has_small_stacks)
        change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF));
}

#define WRAP_JUMP(function)                                                                        \
    DECLARE_REAL(function);                                                                        \
    EXPORT void wrap_##function(void *place, int value) __asm__(#function);                        \
    EXPORT void wrap_##function(void *place, int value)                                            \
    {                                                                                              \
        release_hold();                                                                            \
        ((void (*)(void *, int))address_of_real(&real_##function))(place, value);                  \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)

static bool concerns_sigprof(const sigset_t *set)
{
    return this_thread.blocked_with_sigprof || (set && (mask_of(set) & SIGNAL_BIT(SIGPROF)));
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    if (!concerns_sigprof(set) || rules_may_be_calling() || sampler.sandboxed)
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

/* Our alternate stack is hidden, so that runtimes set up their own. */
EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    sigaltstack_calls++;
    bool small = stack && !(stack->ss_flags & SS_DISABLE) && stack->ss_size < ROOMY_SIGNAL_STACK;
    if (REAL(sigaltstack)(stack, old) != 0)
        return -1;
    if (old && old->ss_size == SIGNAL_STACK_SIZE && thread_pool_owns_stack(old->ss_sp))
        *old = (stack_t){.ss_flags = SS_DISABLE};
    /* The kernel accepts a stack that its own frame would overflow. */
    if (small && stack->ss_size < LEAST_SIGNAL_STACK && sampler.writer.recording) {
        stack_t instead = this_thread.thread ? signal_stack_of(this_thread.thread)
                                             : (stack_t){.ss_flags = SS_DISABLE};
        KERNEL(SYS_sigaltstack, &instead, NULL);
    } else if (small && !__atomic_exchange_n(&has_small_stacks, true, __ATOMIC_RELAXED)) {
        review_other_handlers();
    }
    return 0;
}

EXPORT int signalfd(int fd, const sigset_t *set, int flags)
{
    int result = REAL(signalfd)(fd, set, flags);
    reads_sigprof |= result >= 0 && (mask_of(set) & SIGNAL_BIT(SIGPROF));
    return result;
}

bool wrappers_are_active(void)
{
    /* Another library may stand in front of us, so the proof is a call that gets through. */
    uint32_t calls = __atomic_load_n(&sigaltstack_calls, __ATOMIC_RELAXED);
    ((__typeof__(sigaltstack) *)dlsym(RTLD_DEFAULT, "sigaltstack"))(NULL, NULL);
    return __atomic_load_n(&sigaltstack_calls, __ATOMIC_RELAXED) != calls;
}

struct inherited_signal signals_before_exec(void)
{
    struct inherited_signal inherited = {
        .blocked = program_blocks_sigprof(change_signal_mask(SIG_BLOCK, 0)),
        .ignored = taken && program_action().sa_handler == SIG_IGN};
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
