/* Handlers with SA_ONSTACK, with and without an alternate stack. Each scenario holds bare, too. */
#include "scenario.h"
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

static stack_t guarded_stack(size_t size)
{
    const size_t guard = 1 << 16;
    char *start = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(start + guard, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = start + guard, .ss_size = size};
}

static void use_a_megabyte(int signal)
{
    volatile char room[1 << 20];
    for (long i = sizeof room - 1; i >= 0; i -= 512)
        room[i] = (char)signal;
    stack_t stack = guarded_stack(1 << 16), before;
    REQUIRE(sigaltstack(&stack, &before) == 0 && before.ss_flags == SS_DISABLE);
    work(50 * MS);
}

SCENARIO(none_means_the_threads_own)
{
    handle(SIGUSR1, use_a_megabyte, SA_ONSTACK);
    struct sigaction now;
    REQUIRE(sigaction(SIGUSR1, NULL, &now) == 0 && now.sa_handler == use_a_megabyte);
    REQUIRE(!(now.sa_flags & SA_SIGINFO) && sigismember(&now.sa_mask, SIGPROF));
    raise(SIGUSR1);
    REQUIRE(signal(SIGUSR1, SIG_DFL) == use_a_megabyte);
}

static ucontext_t green[2];
static volatile int running, switches;

static void preempt(int signal)
{
    switches += signal == SIGVTALRM;
    running = !running;
    swapcontext(&green[!running], &green[running]);
}

/* The sum stays in a vector register, which only the signal's frame preserves. */
static void count_until_preempted_often(void)
{
    double sum = 0;
    long count = 0;
    for (; switches < 20 || running; count++)
        sum += 1;
    REQUIRE(sum == (double)count);
}

SCENARIO(preemptive_threads)
{
    getcontext(&green[1]);
    green[1].uc_stack = guarded_stack(1 << 16);
    makecontext(&green[1], count_until_preempted_often, 0);
    handle(SIGVTALRM, preempt, SA_ONSTACK);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    count_until_preempted_often();
    handle(SIGVTALRM, SIG_IGN, 0);
    work(50 * MS);
}

static stack_t own;
static sigjmp_buf way_out;

static void check_and_jump(int signal)
{
    stack_t now;
    REQUIRE((uintptr_t)&now - (uintptr_t)own.ss_sp < own.ss_size);
    REQUIRE(syscall(SYS_sigaltstack, NULL, &now) == 0 && now.ss_flags == SS_ONSTACK);
    REQUIRE(now.ss_sp == own.ss_sp && sigaltstack(&own, NULL) == -1 && errno == EPERM);
    work(25 * MS);
    siglongjmp(way_out, signal);
}

NOINLINE static void raise_and_come_back(int signal)
{
    handle(signal, check_and_jump, SA_ONSTACK);
    if (!sigsetjmp(way_out, 1))
        REQUIRE(!raise(signal) && false);
}

/* It lies above the frame that is jumped to, which a fortified longjmp looks into. */
SCENARIO(own_stack_is_used)
{
    char room[1 << 16];
    own = (stack_t){.ss_sp = room, .ss_size = sizeof room};
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = 100}, NULL) == -1 && errno == ENOMEM);
    REQUIRE(sigaltstack((stack_t *)8, NULL) == -1 && errno == EFAULT);
    REQUIRE(sigaltstack(&own, NULL) == 0);
    raise_and_come_back(SIGUSR1);
    raise_and_come_back(SIGPROF);
}

static void *set_first_stack(void *unused)
{
    stack_t stack = guarded_stack(1 << 16), before;
    REQUIRE(sigaltstack(&stack, &before) == 0 && before.ss_flags == SS_DISABLE);
    return unused;
}

SCENARIO(stale_stack_is_untouched)
{
    for (int i = 0; i < 2; i++)
        pthread_join(start_thread(set_first_stack, NULL), NULL);
    static char reused[1 << 16], zeros[sizeof reused];
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = reused, .ss_size = sizeof reused}, NULL) == 0);
    work(50 * MS);
    REQUIRE(memcmp(reused, zeros, sizeof reused) == 0);
}

static size_t frame_size;

static void leave_as_told(int signal)
{
    frame_size = (char *)own.ss_sp + own.ss_size - (char *)__builtin_frame_address(0);
    if (signal == SIGUSR1)
        return;
    if (strcmp(arguments[2], "exec") == 0)
        execle("/bin/true", "true", NULL, (char *[]){NULL});
    _exit(strcmp(arguments[2], "exit") != 0);
}

/* A crash handler with a kilobyte to spare. */
SCENARIO(leave_from_a_small_stack)
{
    work(50 * MS);
    own = guarded_stack(1 << 16);
    REQUIRE(sigaltstack(&own, NULL) == 0);
    handle(SIGUSR1, leave_as_told, SA_ONSTACK);
    handle(SIGSEGV, leave_as_told, SA_ONSTACK);
    raise(SIGUSR1);
    own.ss_size = frame_size + 1024;
    REQUIRE(sigaltstack(&own, NULL) == 0);
    *((volatile char *)own.ss_sp - 1) = 1;
}
