/* The calls that wait for signals, or under a signal mask of their own. */
#include "capture/handler/handler.h"
#include "capture/handler/program_signal.h"
#include "capture/wrappers/calls.h"

#include <errno.h>

static long call_under_mask(struct blocking_call *call, const sigset_t *mask)
{
    signal_mask believed = this_thread.blocked_with_sigprof;
    struct thread *thread = this_thread.thread;
    const sigset_t *outer_mask = thread ? thread->calls.wait_mask : NULL;
    if (thread)
        thread->calls.wait_mask = mask;
    call->traits |= CALL_DISARMED | CALL_HAS_MASK;
    /* If the call's mask has SIGPROF it is really blocked, and otherwise not at all. */
    this_thread.blocked_with_sigprof = 0;
    long result = call_blocking(call);
    this_thread.blocked_with_sigprof = believed;
    if (thread)
        thread->calls.wait_mask = outer_mask;
    return result;
}

static uint32_t failed_calls_met(void)
{
    return this_thread.thread
               ? __atomic_load_n(&this_thread.thread->calls.failures_met, __ATOMIC_RELAXED)
               : 0;
}

/* If our signal came just ahead of the one that ended the call, the usual mask is back in place and
 * that one is still pending. The call must not return before its handler has run. */
static bool ended_too_soon(int result, const sigset_t *mask, uint32_t met_before)
{
    if (result != -1 || failed_calls_met() == met_before || errno != EINTR)
        return false;
    signal_mask only_ours = program_handles_sigprof() ? 0 : SIGNAL_BIT(SIGPROF);
    return pending_signals() & ~mask_of(mask) & ~only_ours;
}

static long call_masked(struct blocking_call *call, const sigset_t *mask)
{
    long result;
    uint32_t met;
    do {
        met = failed_calls_met();
        result = call_under_mask(call, mask);
    } while (ended_too_soon((int)result, mask, met));
    return result;
}

enum timeout_form { IN_MILLISECONDS, IN_TIMESPEC, IN_TIMESPEC_WITH_SETS };

/* Its time-out comes just before its mask. */
static long poll_masked(struct blocking_call *call, int mask_argument, enum timeout_form form)
{
    static const struct timespec no_wait;
    long timeout = call->arguments[mask_argument - 1];
    const struct timespec *time = (const struct timespec *)timeout;
    if (call->arguments[mask_argument])
        return call_masked(call, (const sigset_t *)call->arguments[mask_argument]);
    call->traits |= CALL_REPEATABLE;
    if (form == IN_MILLISECONDS ? (int)timeout <= 0 : !time || !(time->tv_sec | time->tv_nsec))
        return call_blocking(call);
    if (form != IN_TIMESPEC_WITH_SETS)
        return call_polling(call, mask_argument - 1, form == IN_TIMESPEC ? (long)&no_wait : 0);
    /* A first look would empty the sets. */
    call->traits |= CALL_MASKED;
    return call_blocking(call);
}

/* clang-format off */
WRAP_AS(ppoll, b ? CALL_DOES_IO : CALL_SLEEPS, poll_masked(&call, 3, IN_TIMESPEC))
WRAP_AS(__ppoll_chk, b ? CALL_DOES_IO : CALL_SLEEPS, poll_masked(&call, 3, IN_TIMESPEC))
WRAP_AS(pselect, (int)a ? CALL_DOES_IO : CALL_SLEEPS, poll_masked(&call, 5, IN_TIMESPEC_WITH_SETS))
WRAP_AS(epoll_pwait, CALL_DOES_IO, poll_masked(&call, 4, IN_MILLISECONDS))
WRAP_AS(epoll_pwait2, CALL_DOES_IO, poll_masked(&call, 4, IN_TIMESPEC))
WRAP_AS(sigsuspend, CALL_SLEEPS, call_masked(&call, (const sigset_t *)a))
/* clang-format on */

DECLARE_REAL(sigtimedwait);

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t own_info;
    info = info ?: &own_info;
    struct blocking_call call = {
        REAL(sigtimedwait), CALL_SLEEPS | CALL_DISARMED, {(long)set, (long)info, (long)timeout}};
    int signal;
    /* One of ours can only have been pending from the start, so no time has passed. */
    do
        signal = (int)call_blocking(&call);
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
