#include "capture/wrappers/sandbox.h"

#include "capture/handler/memory.h"
#include "capture/handler/sampler.h"
#include "capture/seccomp_filter.h"
#include "capture/startup.h"
#include "capture/wrappers/real.h"

#include <errno.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

/* Those of sampling, and of joining and leaving a recording; libc's and libunwind's for us too. */
/* clang-format off */
static const short needed_calls[] = {
    SYS_access, SYS_brk, SYS_clock_getres, SYS_clock_gettime, SYS_close, SYS_flock, SYS_fstat,
    SYS_ftruncate, SYS_futex, SYS_get_robust_list, SYS_getcwd, SYS_getdents64, SYS_getpid,
    SYS_getppid, SYS_getrandom, SYS_getrusage, SYS_gettid, SYS_getuid, SYS_kill, SYS_madvise,
    SYS_mincore, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munlock, SYS_munlockall, SYS_munmap,
    SYS_nanosleep, SYS_newfstatat, SYS_open, SYS_openat, SYS_pipe2, SYS_prctl, SYS_pread64,
    SYS_prlimit64, SYS_read, SYS_readlink, SYS_rt_sigaction, SYS_rt_sigpending, SYS_rt_sigprocmask,
    SYS_rt_sigqueueinfo, SYS_rt_sigreturn, SYS_rt_sigtimedwait, SYS_rt_tgsigqueueinfo,
    SYS_sigaltstack, SYS_stat, SYS_tgkill, SYS_timer_create, SYS_timer_delete, SYS_timer_settime,
    SYS_writev,
};
/* clang-format on */

/* Libraries pass a null filter on purpose, to see what the kernel supports. */
static bool is_readable(const struct sock_fprog *filter)
{
    struct memory memory = {0};
    if (!memory_probe(&memory, (uintptr_t)filter, sizeof *filter) || filter->len > BPF_MAXINSNS)
        return false;
    for (uint32_t at = 0; at < filter->len; at++)
        if (!memory_probe(&memory, (uintptr_t)&filter->filter[at], sizeof *filter->filter))
            return false;
    return true;
}

/* A null filter stands for the strict mode, which allows next to nothing. */
static void prepare_for(const struct sock_fprog *filter)
{
    uint64_t punished[CALL_WORDS] = {0};
    bool any = false;
    for (size_t i = 0; i < sizeof needed_calls / sizeof *needed_calls; i++)
        if (!filter || filter_may_punish(filter, needed_calls[i])) {
            punished[needed_calls[i] / 64] |= UINT64_C(1) << needed_calls[i] % 64;
            any = true;
        }
    int error = errno;
    if (any && startup_enter_sandbox())
        for (int word = 0; word < CALL_WORDS; word++)
            __atomic_fetch_or(&forbidden_calls[word], punished[word], __ATOMIC_RELAXED);
    errno = error;
}

void sandbox_before_seccomp(long operation, long flags, long filter)
{
    if ((int)operation == SECCOMP_SET_MODE_STRICT && !(int)flags && !filter)
        prepare_for(NULL);
    if ((int)operation == SECCOMP_SET_MODE_FILTER && is_readable((struct sock_fprog *)filter))
        prepare_for((struct sock_fprog *)filter);
}

void sandbox_before_prctl(long option, long mode, long filter)
{
    if ((int)option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
        sandbox_before_seccomp(SECCOMP_SET_MODE_STRICT, 0, 0);
    if ((int)option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER)
        sandbox_before_seccomp(SECCOMP_SET_MODE_FILTER, 0, filter);
}

DECLARE_REAL(prctl);

EXPORT int prctl(int option, long a, long b, long c, long d);
EXPORT int prctl(int option, long a, long b, long c, long d)
{
    sandbox_before_prctl(option, a, b);
    return REAL(prctl)(option, a, b, c, d);
}
