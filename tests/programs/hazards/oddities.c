/* Programs that change what a signal handler or a wrapper would take for granted. */
#include "scenario.h"
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Uses neither the clock nor the thread pointer. */
NOINLINE static void count(void)
{
    for (volatile int i = 0; i < 100000000; i++) {
    }
}

#ifdef __aarch64__
static long set_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
    return 0;
}
#else
#include <asm/prctl.h>

static long set_thread_pointer(uintptr_t pointer)
{
    long result = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(ARCH_SET_FS), "S"(pointer)
                     : "rcx", "r11", "memory");
    return result;
}
#endif

/* As Go, Wine and emulators do. */
SCENARIO(own_thread_pointer)
{
    /* Volatile, or the compiler would read the pointer again once it is gone. */
    volatile uintptr_t usual = (uintptr_t)__builtin_thread_pointer();
    long result = set_thread_pointer(0);
    count();
    REQUIRE(set_thread_pointer(usual) == 0 && result == 0);
}

SCENARIO(counter_turned_off)
{
    REQUIRE(prctl(PR_SET_TSC, PR_TSC_SIGSEGV, 0, 0, 0) == 0);
    count();
}

SCENARIO(timer_never_made)
{
    static timer_t never_made;
    REQUIRE(timer_delete(never_made) == -1);
    count();
}

SCENARIO(wild_pointers)
{
    char *words[] = {"true", NULL}, *wild_entry[] = {(char *)8, NULL}, **volatile wild = (char **)8;
    REQUIRE(execve("/bin/true", words, wild) == -1 && errno == EFAULT);
    REQUIRE(execve("/bin/true", words, wild_entry) == -1 && errno == EFAULT);
    REQUIRE(execve("/bin/true", wild, environ) == -1 && errno == EFAULT);
    REQUIRE(execve((char *)wild, words, environ) == -1 && errno == EFAULT);
    count();
}

/* As Python's ctypes would. */
SCENARIO(reset_through_libcs_handle)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    __typeof__(signal) *set_disposition = dlsym(libc, "signal");
    __typeof__(sigaction) *set_action = dlsym(libc, "sigaction");
    REQUIRE(set_disposition(SIGPROF, SIG_DFL) == SIG_DFL);
    REQUIRE(set_action(SIGPROF, &(struct sigaction){.sa_handler = SIG_DFL}, NULL) == 0);
    REQUIRE(dlsym(RTLD_NEXT, "signal") == dlsym(RTLD_DEFAULT, "signal"));
    count();
}

SCENARIO(calls_trapped)
{
    static volatile char trapping;
    count();
    REQUIRE(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &trapping) == 0);
    trapping = SYSCALL_DISPATCH_FILTER_BLOCK;
    count();
    trapping = SYSCALL_DISPATCH_FILTER_ALLOW;
}

static volatile int handled_in_fork;

static void note_signal(int signal)
{
    handled_in_fork += signal == SIGUSR1;
}

static void raise_inside_fork(void)
{
    raise(SIGUSR1);
    REQUIRE(handled_in_fork == 0);
}

/* Fork handlers that are registered before the sampler's run while it is in the midst of a fork. */
static void register_first(void)
{
    pthread_atfork(raise_inside_fork, NULL, NULL);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = register_first;

/* Unlike the rest, this holds only under the sampler: a handler there could fork again. */
SCENARIO(signals_wait_for_fork)
{
    handle(SIGUSR1, note_signal, 0);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    REQUIRE(handled_in_fork == 1);
    require_success_of(child);
    count();
}
