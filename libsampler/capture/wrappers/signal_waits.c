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

static uint32_t failed_calls_met(void)
{
    return this_thread.thread
               ? __atomic_load_n(&this_thread.thread->failed_calls_met, __ATOMIC_RELAXED)
               : 0;
}

/* If our signal came just ahead of the one that ended the call, the usual mask is back in place and
 * that one is still pending. The call must not return before its handler has run. */
static bool ended_too_soon(int result, const sigset_t *mask, uint32_t met_before)
{
    return result == -1 && mask && failed_calls_met() != met_before && errno == EINTR &&
           (pending_signals() & ~mask_of(mask) & ~SIGNAL_BIT(SIGPROF));
}

static long call_masked(const struct blocking_call *call, int mask_argument)
{
    const sigset_t *mask = (const sigset_t *)call->arguments[mask_argument];
    long result;
    uint32_t met;
    do {
        met = failed_calls_met();
        result = call_needs_care() || this_thread.blocked_with_sigprof
                     ? call_under_mask(*call, mask_argument)
                     : make_plain(call);
    } while (ended_too_soon((int)result, mask, met));
    return result;
}

#define WRAP_MASKED(function, state, mask_argument)                                                \
    DECLARE_REAL(function);                                                                        \
    EXPORT long wrap_##function(long a, long b, long c, long d, long e,                            \
                                long f) __asm__(#function);                                        \
    EXPORT long wrap_##function(long a, long b, long c, long d, long e, long f)                    \
    {                                                                                              \
        void *real = address_of_real(&real_##function);                                            \
        return call_masked(&(struct blocking_call){real, state, 0, {a, b, c, d, e, f}},            \
                           mask_argument);                                                         \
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
    while (signal == SIGPROF && is_our_signal(info) &&
           !take_sent_sigprof(this_thread.thread, info));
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
