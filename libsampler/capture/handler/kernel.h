/* The system calls that sampling needs, made directly: through libc they would reach our own
 * wrappers or a sanitizer's, set errno, and act as cancellation points. All are signal-safe. */
#pragma once

#include "arch/cpu.h"
#include "arch/kernel_names.h"
#include "format/settings.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

/* A bit for each call that a seccomp filter would punish; see wrappers/sandbox.h. */
enum { CALL_WORDS = 8 };
extern uint64_t forbidden_calls[CALL_WORDS] __attribute__((visibility("hidden")));

static inline bool is_forbidden(long number)
{
    return __atomic_load_n(&forbidden_calls[number / 64], __ATOMIC_RELAXED) >> number % 64 & 1;
}

static inline long call_kernel(long number, long a, long b, long c, long d, long e, long f)
{
    return is_forbidden(number) ? -EPERM : raw_syscall(number, a, b, c, d, e, f);
}

#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    call_kernel(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* The kernel's signal set, which is the first word of libc's. */
typedef uint64_t signal_mask;
#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define LIBC_SIGNALS (SIGNAL_BIT(__SIGRTMIN) | SIGNAL_BIT(__SIGRTMIN + 1))
enum { NO_TIMER = -1 };

struct kernel_action {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    signal_mask mask;
};

static inline signal_mask mask_of(const sigset_t *set)
{
    return set->__val[0];
}

static inline void set_mask_of(sigset_t *set, signal_mask mask)
{
    set->__val[0] = mask;
}

/* Stands for the mask as it was, when that could not be changed. No real one has SIGKILL. */
#define NOTHING_HELD (~(signal_mask)0)

/* Returns the mask as it was. Signals that were held before this call became forbidden are still
 * let back in, since the filter may not be this thread's. */
static inline signal_mask change_signal_mask(int how, signal_mask mask)
{
    bool releases = how != SIG_BLOCK && !(mask & SIGNAL_BIT(SIGKILL)) &&
                    (how == SIG_SETMASK || (mask & ~SIGNAL_BIT(SIGPROF)));
    if (is_forbidden(SYS_rt_sigprocmask) && !releases)
        return NOTHING_HELD;
    signal_mask before = 0;
    raw_syscall(SYS_rt_sigprocmask, how, (long)&mask, (long)&before, sizeof mask, 0, 0);
    return before;
}

/* Those that are blocked, which in the handler is all. */
static inline signal_mask pending_signals(void)
{
    signal_mask pending = 0;
    KERNEL(SYS_rt_sigpending, &pending, sizeof pending);
    return pending;
}

/* For under a second. Unlike yielding, it lets a thread of lower priority finish. */
static inline void sleep_briefly(long nanoseconds)
{
    KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

/* 0 if the clock's thread is gone. */
static inline uint64_t cpu_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    KERNEL(SYS_clock_gettime, clock, &now);
    return nanoseconds_of(now);
}

static inline clockid_t cpu_clock_of_thread(int tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

/* The calling thread's CPU time as the kernel's ticks have counted it. */
enum { OWN_TICKED_CLOCK = -4 };

static inline struct rusage thread_usage(void)
{
    struct rusage usage = {0};
    KERNEL(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage;
}

/* A delay of 0 disarms the timer, and an interval of 0 fires it once. */
static inline void set_timer(int timer, uint64_t delay_ns, uint64_t interval_ns)
{
    struct itimerspec times = {
        .it_value = {delay_ns / NS_PER_SECOND, delay_ns % NS_PER_SECOND},
        .it_interval = {interval_ns / NS_PER_SECOND, interval_ns % NS_PER_SECOND}};
    if (timer != NO_TIMER)
        KERNEL(SYS_timer_settime, timer, 0, &times);
}
