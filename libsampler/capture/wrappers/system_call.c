/* syscall(), through which a program can do anything that the other wrappers watch for. */
#include "capture/handler/interruption.h"
#include "capture/process/session.h"
#include "capture/process/startup.h"
#include "capture/signals/signals.h"
#include "capture/wrappers/calls.h"
#include "capture/wrappers/sandbox.h"
#include "capture/wrappers/transfers.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <unistd.h>

DECLARE_REAL(syscall);

static bool is_plain_fork(long number, long first)
{
    if (number == SYS_clone3 && !is_readable((void *)first, sizeof(uint64_t)))
        return false;
    uint64_t flags = number == SYS_clone3  ? word_at(first)
                     : number == SYS_clone ? (uint64_t)first
                                           : 0;
    return !(flags & (CLONE_VM | CLONE_SETTLS));
}

static bool futex_waits(long operation)
{
    operation &= FUTEX_CMD_MASK;
    return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ||
           operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2 ||
           operation == FUTEX_WAIT_REQUEUE_PI;
}

static unsigned traits_of(long number, long first, long second, long fourth)
{
    switch (number) {
    case SYS_read:
    case SYS_pread64:
        return CALL_INPUT | CALL_MOVES_BYTES | (number == SYS_read ? 0 : CALL_AT_OFFSET);
    case SYS_write:
        return traits_of_write(first, CALL_OUTPUT | CALL_MOVES_BYTES);
    case SYS_pwrite64:
        return CALL_OUTPUT | CALL_MOVES_BYTES | CALL_AT_OFFSET;
    case SYS_futex:
        /* Only this one has a relative time-out. */
        return CALL_LOCKS |
               ((second & FUTEX_CMD_MASK) == FUTEX_WAIT && fourth ? CALL_MASKED : CALL_REPEATABLE);
    case SYS_io_uring_enter:
        return CALL_DOES_IO | CALL_DISARMED | CALL_ALWAYS_MASKED;
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_pgetevents:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        return state_in_system_call(number) | CALL_DISARMED;
    default:
        return state_in_system_call(number) | CALL_MASKED;
    }
}

EXPORT long wrap_syscall(long number, long a, long b, long c, long d, long e,
                         long f) __asm__("syscall");
EXPORT long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    any_system_call *real = address_of_real(&real_syscall);
    switch (number) {
    case SYS_futex:
        if (!futex_waits((int)b))
            return real(number, a, b, c, d, e, f);
        break;
    case SYS_rt_sigaction:
        if (d == sizeof(signal_mask) && signals_raw_action((int)a, (void *)b, (void *)c))
            return 0;
        break;
    case SYS_rt_sigprocmask:
        if (d == sizeof(signal_mask) && signals_raw_mask((int)a, (void *)b, (void *)c))
            return 0;
        break;
    case SYS_sigaltstack:
        return sigaltstack((const stack_t *)a, (stack_t *)b);
    case SYS_tgkill:
        return tgkill((int)a, (int)b, (int)c);
    case OLD_FORK:
    case SYS_clone:
    case SYS_clone3:
        if (is_plain_fork(number, a)) {
            session_before_fork();
            long pid = real(number, a, b, c, d, e, f);
            session_after_fork(pid == 0);
            return pid;
        }
        break;
    case SYS_execve:
        return execve((const char *)a, (char **)b, (char **)c);
    case SYS_execveat:
        return execveat((int)a, (const char *)b, (char **)c, (char **)d, (int)e);
    case SYS_prctl:
        sandbox_before_prctl(a, b, c);
        break;
    case SYS_seccomp:
        sandbox_before_seccomp(a, b, c);
        break;
    case SYS_exit_group:
        startup_end_process((int)a);
        break;
    default:
        break;
    }
    if (state_in_system_call(number) == STATE_RUNNING)
        return real(number, a, b, c, d, e, f);
    return call_blocking(&(struct blocking_call){
        real, traits_of(number, a, (int)b, d) | CALL_BY_NUMBER, {number, a, b, c, d, e, f}});
}
