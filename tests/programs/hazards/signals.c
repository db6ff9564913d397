/* The program's own use of signals, SIGPROF among them. */
#include "scenario.h"
#include <poll.h>
#include <setjmp.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t received;

static void count_signal(int signal)
{
    received += signal > 0;
}

static bool is_blocked(int signal)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, signal);
}

static sigset_t block_everything(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return all;
}

static void *work_blocked(void *unused)
{
    REQUIRE(is_blocked(SIGPROF));
    return work_100_ms(unused);
}

SCENARIO(all_blocked)
{
    sigset_t all = block_everything();
    pthread_join(start_thread(work_blocked, NULL), NULL);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    REQUIRE(!is_blocked(SIGPROF));

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
#ifdef __SANITIZE_ADDRESS__
    block_everything(); /* GCC 14's gives a thread its creator's mask, whatever the attributes */
#else
    pthread_attr_setsigmask_np(&attributes, &all);
#endif
    REQUIRE(pthread_create(&thread, &attributes, work_blocked, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

SCENARIO(sigwait)
{
    sigset_t all = block_everything(), pending;
    struct pollfd signals = {signalfd(-1, &all, 0), POLLIN, 0};
    for (int i = 0; i < 100; i++) {
        work(MS);
        REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){0, MS}) == -1 && errno == EAGAIN);
        REQUIRE(poll(&signals, 1, 1) == 0);
        REQUIRE(sigpending(&pending) == 0 && sigisemptyset(&pending));
    }
    int signal;
    kill(getpid(), SIGPROF);
    REQUIRE(sigwait(&all, &signal) == 0 && signal == SIGPROF);
}

/* It gets each of its own signals, and none of ours. */
SCENARIO(own_sigprof)
{
    struct sigaction old;
    REQUIRE(sigaction(SIGPROF, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    handle(SIGPROF, count_signal, 0);
    work(100 * MS);
    REQUIRE(received == 0);

    sigset_t sigprof = only(SIGPROF), none;
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &sigprof, NULL);
    raise(SIGPROF);
    REQUIRE(received == 0);
    sigprocmask(SIG_UNBLOCK, &sigprof, NULL);
    REQUIRE(received == 1);
    sigprocmask(SIG_BLOCK, &sigprof, NULL);
    kill(getpid(), SIGPROF);
    REQUIRE(sigsuspend(&none) == -1 && received == 2 && is_blocked(SIGPROF));
    sigprocmask(SIG_UNBLOCK, &sigprof, NULL);

    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    while (received < 7)
        work(MS);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

SCENARIO(reset_handlers)
{
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        syscall(SYS_rt_sigaction, number, (long[4]){0}, NULL, 8);
    }
    work(100 * MS);
    signal(SIGPROF, SIG_IGN);
    raise(SIGPROF);
    work(100 * MS);
}

SCENARIO(killed_by_sigprof)
{
    work(50 * MS);
    raise(SIGPROF);
}

SCENARIO(only_work)
{
    work(300 * MS);
}

SCENARIO(only_compute)
{
    compute(300 * MS);
}

struct interruption {
    pthread_t target;
    int signal;
    _Atomic bool done;
};

static void *interrupt_until_done(void *argument)
{
    struct interruption *interruption = argument;
    while (usleep(5000) == 0 && !interruption->done)
        pthread_kill(interruption->target, interruption->signal);
    return NULL;
}

SCENARIO(still_interrupt)
{
    const int signals[] = {SIGUSR1, SIGPROF};
    int pipe_ends[2];
    char text[8];
    REQUIRE(pipe(pipe_ends) == 0);
    FILE *stream = fdopen(pipe_ends[0], "r");
    for (size_t i = 0; i < LENGTH(signals); i++) {
        struct interruption interruption = {pthread_self(), signals[i], false};
        handle(signals[i], count_signal, 0);
        pthread_t thread = start_thread(interrupt_until_done, &interruption);
        for (int round = 0; round < 10; round++) {
            work(2 * MS);
            REQUIRE(pause() == -1 && errno == EINTR);
            REQUIRE(poll(NULL, 0, -1) == -1 && errno == EINTR);
            REQUIRE(read(pipe_ends[0], text, 1) == -1 && errno == EINTR);
            REQUIRE(fscanf(stream, "%7s", text) == EOF && errno == EINTR);
            clearerr(stream);
        }
        interruption.done = true;
        pthread_join(thread, NULL);
    }
}

static sigjmp_buf escape;

static void jump_out(int signal)
{
    siglongjmp(escape, signal);
}

/* The classic time-out, which leaves the blocked call without returning from it. */
SCENARIO(longjmp_from_a_call)
{
    sigset_t alarm_only = only(SIGALRM);
    signal(SIGALRM, jump_out);
    if (!sigsetjmp(escape, 0)) {
        ualarm(10000, 0);
        pause();
    }
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    work(100 * MS);
}

/* The same out of a call that holds our signal back, with no mask to mend afterwards. */
SCENARIO(longjmp_from_a_read)
{
    int pipe_ends[2];
    char byte;
    REQUIRE(pipe(pipe_ends) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = jump_out, .sa_flags = SA_NODEFER}, NULL);
    if (!sigsetjmp(escape, 0)) {
        ualarm(10000, 0);
        REQUIRE(read(pipe_ends[0], &byte, 1) == 1);
    }
    work(100 * MS);
}

static volatile sig_atomic_t restarts;

/* The kernel restarts a call by moving back onto its instruction. */
static void note_restart(int signal, siginfo_t *info, void *context)
{
#ifdef __aarch64__
    const uint32_t *code = (const uint32_t *)((ucontext_t *)context)->uc_mcontext.pc;
    restarts += signal == info->si_signo && *code == 0xd4000001;
#else
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    restarts += signal == info->si_signo && registers[REG_RCX] == registers[REG_RIP] + 2;
#endif
}

/* Among so many calls, some block just after a tick, and our signal then ends them along with the
 * program's. */
SCENARIO(signals_together)
{
    sigset_t alarm_only = only(SIGALRM), none;
    sigemptyset(&none);
    handle(SIGALRM, count_signal, 0);
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    for (int i = 0; i < 10000; i++) {
        received = 0;
        ualarm(50, 0);
        REQUIRE(sigsuspend(&none) == -1 && received == 1);
    }
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    int silent[2];
    char byte;
    REQUIRE(pipe(silent) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = note_restart, .sa_flags = SA_SIGINFO},
              NULL);
    ualarm(100, 100);
    for (int i = 0; i < 20000; i++)
        REQUIRE(read(silent[0], &byte, 1) == -1 && errno == EINTR && getppid() > 0);
    ualarm(0, 0);
    REQUIRE(restarts == 0);
}

static void work_on_alarm(int signal)
{
    work(5 * MS + signal);
    __asm__ volatile("");
}

SCENARIO(work_in_handlers)
{
    handle(SIGALRM, work_on_alarm, 0);
    ualarm(20000, 20000);
    for (int i = 0; i < 60; i++)
        pause();
    ualarm(0, 0);
}

static ucontext_t first_task, second_task;

static void switch_tasks(int signal)
{
    bool in_first = (received += signal > 0) % 2;
    swapcontext(in_first ? &first_task : &second_task, in_first ? &second_task : &first_task);
}

static void compute_for_ever(void)
{
    for (;;)
        work(MS);
}

/* Green threads that SIGPROF preempts leave their signal frames on their own stacks. */
SCENARIO(green_threads)
{
    static char stack[1 << 18];
    getcontext(&second_task);
    second_task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&second_task, compute_for_ever, 0);
    handle(SIGPROF, switch_tasks, 0);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    while (received < 10)
        work(MS);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

/* Some of these are sent while one of ours is pending, with which the kernel would merge them. */
SCENARIO(many_own_sigprofs)
{
    handle(SIGPROF, count_signal, 0);
    for (int i = 1; i <= 50000; i++)
        REQUIRE((i % 2 ? raise(SIGPROF) : pthread_kill(pthread_self(), SIGPROF)) == 0 &&
                received == i);
    sigset_t sigprof = only(SIGPROF), none;
    sigemptyset(&none);
    for (int i = 50001; i <= 70000; i++) {
        sigprocmask(SIG_BLOCK, &sigprof, NULL);
        REQUIRE(raise(SIGPROF) == 0 && received == i - 1);
        REQUIRE(i % 2 || sigsuspend(&none) == -1);
        sigprocmask(SIG_UNBLOCK, &sigprof, NULL);
        REQUIRE(received == i);
    }
}
