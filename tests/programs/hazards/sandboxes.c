/* Programs that confine themselves with seccomp. */
#include "scenario.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef __aarch64__
#define OWN_ARCH AUDIT_ARCH_AARCH64
#define SYS_pause SYS_ppoll
#else
#define OWN_ARCH AUDIT_ARCH_X86_64
#endif

WORKER(confined)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, verdict)                                                                   \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), BPF_STMT(BPF_RET | BPF_K, verdict)
#define ALLOW(call) IF_EQUAL(SYS_##call, SECCOMP_RET_ALLOW)
#define OTHERWISE(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define BEGIN                                                                                      \
    LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0),                               \
        OTHERWISE(SECCOMP_RET_KILL_PROCESS), LOAD(nr)

static void confine_all_threads(struct sock_filter *filter, size_t length)
{
    struct sock_fprog program = {length, filter};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    /* As libseccomp asks whether the flag is known. */
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL) == -1);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) ==
            0);
}

static void *work_and_sleep(void *unused)
{
    for (int i = 0; i < 20; i++) {
        confined(5 * MS);
        REQUIRE(usleep(1000) == 0);
    }
    return unused;
}

SCENARIO(few_calls_allowed)
{
    /* clang-format off */
    struct sock_filter filter[] = {
        BEGIN, ALLOW(clock_gettime), ALLOW(clock_nanosleep), ALLOW(futex), ALLOW(rt_sigprocmask),
        ALLOW(madvise), ALLOW(exit), ALLOW(exit_group), ALLOW(clone), ALLOW(set_robust_list),
        ALLOW(rseq), ALLOW(wait4), ALLOW(write), OTHERWISE(SECCOMP_RET_KILL_PROCESS)};
    /* clang-format on */
    work(100 * MS);
    pthread_t earlier = start_thread(work_and_sleep, NULL);
    while (confined_ns == 0)
        usleep(1000);
    confine_all_threads(filter, LENGTH(filter));
    sigset_t all;
    sigfillset(&all);
    REQUIRE(sigprocmask(SIG_BLOCK, &all, NULL) == 0 && pthread_join(earlier, NULL) == 0);
    pid_t child = fork();
    work_and_sleep(NULL);
    if (child != 0)
        require_success_of(child);
}

SCENARIO(strict)
{
    work(100 * MS);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) == 0);
    for (volatile int i = 0; i < 50000000; i++) {
    }
    syscall(SYS_exit, write(STDOUT_FILENO, "", 0));
}

static void confine_thread(struct sock_filter *filter, size_t length)
{
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, filter}, 0,
                  0) == 0);
}

static pthread_barrier_t together;
static _Atomic int threads_confined;

static void *confine_and_work(void *unused)
{
    struct sock_filter filter[] = {BEGIN, ALLOW(clock_gettime), ALLOW(futex), ALLOW(pause),
                                   OTHERWISE(SECCOMP_RET_KILL_PROCESS)};
    pthread_barrier_wait(&together);
    confine_thread(filter, LENGTH(filter));
    confined(20 * MS);
    threads_confined++;
    pause();
    return unused;
}

/* All at once, while the first thread, which has no filter, forks. */
SCENARIO(each_thread_its_own)
{
    enum { THREADS = 4 };
    work(100 * MS);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        start_thread(confine_and_work, NULL);
    while (threads_confined < THREADS) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        require_success_of(child);
    }
    sigset_t blocked;
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
}

/* The first filter also keeps the second from being looked at. */
SCENARIO(refused_then_killed)
{
    struct sock_filter first[] = {BEGIN, IF_EQUAL(SYS_rt_sigprocmask, SECCOMP_RET_ERRNO | EPERM),
                                  OTHERWISE(SECCOMP_RET_ALLOW)};
    struct sock_filter second[] = {BEGIN, ALLOW(clock_gettime), ALLOW(clock_nanosleep),
                                   ALLOW(exit_group), OTHERWISE(SECCOMP_RET_KILL_PROCESS)};
    work(100 * MS);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    confine_thread(first, LENGTH(first));
    confine_thread(second, LENGTH(second));
    work_and_sleep(NULL);
}

SCENARIO(children_confined)
{
    struct sock_filter filter[] = {BEGIN, IF_EQUAL(SYS_timer_create, SECCOMP_RET_KILL_PROCESS),
                                   OTHERWISE(SECCOMP_RET_ALLOW)};
    char *const earlier_environment[] = {getenv("LD_PRELOAD") - strlen("LD_PRELOAD="), NULL};
    work(100 * MS);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    confine_thread(filter, LENGTH(filter));
    REQUIRE(system("exit 0") == 0);
    execle("/bin/sh", "sh", "-c", "exit 0", NULL, earlier_environment);
    REQUIRE(false);
}

SCENARIO(few_calls_denied)
{
    struct sock_filter filter[] = {BEGIN,
                                   IF_EQUAL(SYS_ptrace, SECCOMP_RET_KILL_PROCESS),
                                   IF_EQUAL(SYS_getrandom, SECCOMP_RET_ERRNO | ENOSYS),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
                                   LOAD(args),
                                   IF_EQUAL(PR_SET_MM, SECCOMP_RET_KILL_PROCESS),
                                   OTHERWISE(SECCOMP_RET_ALLOW)};
    confine_all_threads(filter, LENGTH(filter));
    pthread_join(start_thread(work_100_ms, NULL), NULL);
}
