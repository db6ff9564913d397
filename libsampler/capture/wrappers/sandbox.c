#include "capture/wrappers/sandbox.h"

#include "arch/abi.h"
#include "capture/handler/memory.h"
#include "capture/handler/sampler.h"
#include "capture/linking/real.h"
#include "capture/process/process.h"
#include "capture/process/session.h"
#include "capture/process/startup.h"
#include "capture/threads/threads.h"
#include "capture/wrappers/seccomp_filter.h"

#include <errno.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <pthread.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* clang-format off */
/* Without these, sampling would disturb the program or mislead. */
static const short essential_calls[] = {
    SYS_clock_gettime, SYS_getpid, SYS_getrusage, SYS_gettid, SYS_madvise,
    SYS_rt_sigaction, SYS_rt_sigpending, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
    SYS_tgkill, SYS_timer_create, SYS_timer_delete, SYS_timer_settime,
};

/* These may fail. Some are made for us by libc, as a child joins the recording. */
static const short other_calls[] = {
    SYS_brk, SYS_clock_getres, SYS_close, SYS_close_range, SYS_faccessat, SYS_fcntl, SYS_fgetxattr,
    SYS_fstat, SYS_fstatfs, SYS_ftruncate, SYS_futex, SYS_get_robust_list, SYS_getcwd,
    SYS_getdents64, SYS_getgid, SYS_getppid, SYS_getrandom, SYS_getsockopt, SYS_getuid, SYS_kill,
    SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munlock, SYS_munlockall, SYS_munmap, SYS_nanosleep,
    SYS_newfstatat, SYS_openat, SYS_ppoll, SYS_prctl, SYS_pread64, SYS_prlimit64, SYS_pwrite64,
    SYS_read, SYS_readlinkat, SYS_rt_sigqueueinfo, SYS_rt_sigtimedwait, SYS_rt_tgsigqueueinfo,
    SYS_sendto, SYS_unlinkat, SYS_utimensat, SYS_writev, OLDER_FILE_CALLS
};
/* clang-format on */

static bool filter_is_readable(const struct sock_fprog *filter)
{
    struct memory memory = {0};
    if (!memory_probe(&memory, (uintptr_t)filter, sizeof *filter) || filter->len > BPF_MAXINSNS)
        return false;
    for (uint32_t at = 0; at < filter->len; at++)
        if (!memory_probe(&memory, (uintptr_t)&filter->filter[at], sizeof *filter->filter))
            return false;
    return true;
}

/* Marks the calls that may get a worse verdict than `tolerated`. Returns whether there are any. */
static bool mark_calls(uint64_t marks[CALL_WORDS], const struct sock_fprog *filter,
                       const short *calls, size_t count, enum verdict tolerated)
{
    static const uint64_t get_name = PR_GET_NAME;
    bool any = false;
    for (const short *call = calls; call < calls + count; call++) {
        if (filter &&
            worst_verdict(filter, *call, *call == SYS_prctl ? &get_name : NULL) <= tolerated)
            continue;
        marks[*call / 64] |= UINT64_C(1) << *call % 64;
        any = true;
    }
    return any;
}

/* Its parent, whose memory this is, goes on being sampled. */
static int confined_vfork_child;

bool sandbox_confines_caller(void)
{
    return session_is_confined() ||
           (confined_vfork_child && KERNEL(SYS_getpid) == confined_vfork_child);
}

static enum obstacle cause;

static void end_sampling(void)
{
    startup_end_sampling(cause);
}

/* A null filter allows nothing. */
static void prepare_for(const struct sock_fprog *filter)
{
    static pthread_once_t ending = PTHREAD_ONCE_INIT;
    uint64_t marks[CALL_WORDS] = {0};
    bool any = mark_calls(marks, filter, essential_calls, LENGTH(essential_calls), VERDICT_ALLOWED);
    any |= mark_calls(marks, filter, other_calls, LENGTH(other_calls), VERDICT_REFUSED);
    if (!any)
        return;
    if (in_vfork_child()) {
        confined_vfork_child = (int)KERNEL(SYS_getpid);
        return;
    }
    int error = errno;
    pthread_once(&ending, end_sampling);
    errno = error;
    for (int word = 0; word < CALL_WORDS; word++)
        __atomic_fetch_or(&forbidden_calls[word], marks[word], __ATOMIC_RELAXED);
}

void sandbox_before_seccomp(long operation, long flags, long filter)
{
    if ((int)operation == SECCOMP_SET_MODE_STRICT && !(int)flags && !filter)
        prepare_for(NULL);
    /* Libraries pass a null filter on purpose, to see what the kernel supports. */
    if ((int)operation != SECCOMP_SET_MODE_FILTER || !filter)
        return;
    if (filter_is_readable((struct sock_fprog *)filter))
        prepare_for((struct sock_fprog *)filter);
    else if (session_is_confined()) /* an earlier filter may keep us from looking */
        prepare_for(NULL);
}

static int read_clock_in_kernel(clockid_t clock, struct timespec *now)
{
    return (int)KERNEL(SYS_clock_gettime, clock, now);
}

void sandbox_before_prctl(long option, long mode, long filter)
{
    /* The vDSO reads the time-stamp counter, which is about to fault. */
    if ((int)option == PR_SET_TSC && mode == PR_TSC_SIGSEGV)
        sampler.clock_gettime = read_clock_in_kernel;
    /* An emulator's way to trap every call, even the return from our handler. */
    if ((int)option == PR_SET_SYSCALL_USER_DISPATCH && mode != PR_SYS_DISPATCH_OFF) {
        cause = OBSTACLE_CALLS_TRAPPED;
        prepare_for(NULL);
    }
    if ((int)option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
        sandbox_before_seccomp(SECCOMP_SET_MODE_STRICT, 0, 0);
    if ((int)option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER)
        sandbox_before_seccomp(SECCOMP_SET_MODE_FILTER, 0, filter);
}

DECLARE_REAL(prctl);
DECLARE_REAL(setns);

EXPORT int setns(int fd, int kind)
{
    int result = REAL(setns)(fd, kind);
    if (result == 0 && session_is_open() && (kind == 0 || kind & CLONE_NEWTIME))
        process_follow_clock();
    return result;
}

EXPORT int prctl(int option, long a, long b, long c, long d);
EXPORT int prctl(int option, long a, long b, long c, long d)
{
    sandbox_before_prctl(option, a, b);
    int result = REAL(prctl)(option, a, b, c, d);
    if (option == PR_SET_NAME && result == 0 && sampler.running && !in_vfork_child())
        thread_note_name(pthread_self(), (const char *)a);
    return result;
}
