/* The calls that wait for signals, or under a signal mask of their own. */
#include "capture/handler/handler.h"
#include "capture/handler/program_signal.h"
#include "capture/wrappers/hold.h"

#include <errno.h>

static long call_under_mask(struct blocking_call call, int mask_argument)
{
    const sigset_t *mask = (const sigset_t *)call.arguments[mask_argument];
    signal_mask believed = this_thread.blocked_with_sigprof;
    call.flags = mask ? HOLD_BY_DISARMING : 0;
    /* If the call's mask has SIGPROF it is blocked in earnest, and otherwise not at all. */
    this_thread.blocked_with_sigprof = mask ? 0 : believed;
    long result = call_with_care(&call);
    this_thread.blocked_with_sigprof = believed;
    return result;
}

#define WRAP_MASKED(function, state, mask_argument)                                                \
    DECLARE_REAL(function);                                                                        \
    EXPORT long wrap_##function(long a, long b, long c, long d, long e,                            \
                                long f) __asm__(#function);                                        \
    EXPORT long wrap_##function(long a, long b, long c, long d, long e, long f)                    \
    {                                                                                              \
        any_function *real = address_of_real(&real_##function);                                    \
        if (!call_needs_care() && !this_thread.blocked_with_sigprof)                               \
            return real(a, b, c, d, e, f);                                                         \
        return call_under_mask((struct blocking_call){real, state, 0, {a, b, c, d, e, f}},         \
                               mask_argument);                                                     \
    }

/* clang-format off */
WRAP_MASKED(ppoll, b ? STATE_IO : STATE_SLEEP, 3)
WRAP_MASKED(__ppoll_chk, b ? STATE_IO : STATE_SLEEP, 3)
WRAP_MASKED(pselect, (int)a ? STATE_IO : STATE_SLEEP, 5)
WRAP_MASKED(epoll_pwait, STATE_IO, 4)
WRAP_MASKED(epoll_pwait2, STATE_IO, 4)
WRAP_MASKED(sigsuspend, STATE_SLEEP, 0)
/* clang-format on */

DECLARE_REAL(sigtimedwait);

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t own_info;
    info = info ?: &own_info;
    const struct blocking_call call = {
        REAL(sigtimedwait), STATE_SLEEP, HOLD_BY_DISARMING, {(long)set, (long)info, (long)timeout}};
    int signal;
    /* One of ours can only have been pending from the start, so no time has passed. */
    do
        signal = (int)call_with_care(&call);
    while (signal == SIGPROF && is_our_signal(info));
    return signal;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return sigtimedwait(set, info, NULL);
}

EXPORT int sigwait(const sigset_t *set, int *signal)
{
    int received;
    do
        received = sigtimedwait(set, NULL, NULL);
    while (received < 0 && errno == EINTR);
    if (received < 0)
        return errno;
    *signal = received;
    return 0;
}
