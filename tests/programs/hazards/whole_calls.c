/* A call that our signal may meet moves what it would have moved, and ends when it would have. */
#include "scenario.h"
#include <fcntl.h>
#include <netinet/in.h>
#include <pty.h>
#include <semaphore.h>
#include <setjmp.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static char data[8 << 20];
static int ends[2];

/* So that the precise timer is in use. SIGALRM ends the program if a call goes on for ever. */
static void warm_up(void)
{
    alarm(10);
    work(40 * MS);
}

static void ignore(int signal)
{
    (void)signal;
}

static void *shut_down_soon(void *how)
{
    usleep(200000);
    REQUIRE(shutdown(ends[(long)how == SHUT_WR], (int)(long)how) == 0);
    return NULL;
}

/* A write that has moved something raises no SIGPIPE. */
static void write_until_shut_down(long how)
{
    warm_up();
    start_thread(shut_down_soon, (void *)how);
    ssize_t written = write(ends[1], data, sizeof data);
    REQUIRE(written > 0 && written < (ssize_t)sizeof data);
}

SCENARIO(local_socket_shut_by_its_reader)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    write_until_shut_down(SHUT_RD);
}

SCENARIO(local_socket_shut_by_its_writer)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    write_until_shut_down(SHUT_WR);
}

SCENARIO(connection_shut_by_its_writer)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)) == 0);
    REQUIRE(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    REQUIRE(connect(ends[1], (struct sockaddr *)&address, size) == 0);
    /* With both buffers full and then a little room, the write moves some at once and no more. */
    for (int i = 0; i < 10; i++, usleep(20000))
        while (i < 9 && send(ends[1], data, 1024, MSG_DONTWAIT) > 0) {
        }
    REQUIRE(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){65536}, sizeof(int)) == 0);
    write_until_shut_down(SHUT_WR);
}

static void *signal_soon(void *thread)
{
    usleep(100000);
    pthread_kill((pthread_t)thread, SIGUSR1);
    return NULL;
}

static void write_until_signalled(void)
{
    handle(SIGUSR1, ignore, SA_RESTART);
    warm_up();
    start_thread(signal_soon, (void *)pthread_self());
    ssize_t written = write(ends[1], data, sizeof data);
    REQUIRE(written > 0 && written < (ssize_t)sizeof data);
}

SCENARIO(local_socket_and_a_restarting_handler)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    write_until_signalled();
}

static void open_terminal(void)
{
    struct termios raw = {0};
    cfmakeraw(&raw);
    REQUIRE(openpty(&ends[0], &ends[1], NULL, &raw, NULL) == 0);
}

SCENARIO(terminal_and_a_restarting_handler)
{
    open_terminal();
    write_until_signalled();
}

enum { WRITERS = 3, TEXT_SIZE = 64 << 10, TEXTS_EACH = 40 };

static void *write_letter(void *number)
{
    char *text = memset(data + (long)number * TEXT_SIZE, 'a' + (int)(long)number, TEXT_SIZE);
    warm_up();
    for (int i = 0; i < TEXTS_EACH; i++) {
        work(MS);
        REQUIRE(write(STDOUT_FILENO, text, TEXT_SIZE) == TEXT_SIZE);
    }
    return NULL;
}

/* A terminal is locked for the whole of a write, even while that waits. */
SCENARIO(threads_share_a_terminal)
{
    open_terminal();
    REQUIRE(dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
    for (long i = 0; i < WRITERS; i++)
        start_thread(write_letter, (void *)i);
    static char seen[TEXT_SIZE];
    for (int i = 0; i < WRITERS * TEXTS_EACH; i++) {
        for (ssize_t at = 0, got; at < TEXT_SIZE; at += got, usleep(100))
            REQUIRE((got = read(ends[0], seen + at, TEXT_SIZE - at)) > 0);
        REQUIRE(memcmp(seen, seen + 1, TEXT_SIZE - 1) == 0);
    }
}

static sem_t has_jumped;

/* The sleep starts the precise timer again. */
static void jump_and_return(int signal)
{
    jmp_buf here;
    if (!setjmp(here))
        longjmp(here, signal);
    usleep(1);
    sem_post(&has_jumped);
}

static void *signal_and_drain(void *thread)
{
    signal_soon(thread);
    sem_wait(&has_jumped);
    while (read(ends[0], data, 1 << 16) > 0)
        usleep(500);
    return NULL;
}

static void write_through_a_jumping_handler(int flags)
{
    REQUIRE(pipe(ends) == 0 && sem_init(&has_jumped, 0, 0) == 0);
    int room = fcntl(ends[1], F_GETPIPE_SZ);
    REQUIRE(write(ends[1], data, room) == room);
    handle(SIGUSR1, jump_and_return, SA_RESTART | flags);
    warm_up();
    start_thread(signal_and_drain, (void *)pthread_self());
    REQUIRE(write(ends[1], data, sizeof data) == sizeof data);
}

SCENARIO(jump_within_a_handler)
{
    write_through_a_jumping_handler(0);
}

SCENARIO(jump_within_a_handler_on_its_own_stack)
{
    static char stack[1 << 16];
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    write_through_a_jumping_handler(SA_ONSTACK);
}

static volatile sig_atomic_t handled;

static void count_signal(int signal)
{
    handled += signal > 0;
}

/* One of ours may be pending beside the program's, and is then delivered first. */
SCENARIO(suspended_until_own_sigprof)
{
    sigset_t sigprof = only(SIGPROF), none;
    sigemptyset(&none);
    handle(SIGPROF, count_signal, 0);
    for (int round = 1; round <= 20000; round++) {
        sigprocmask(SIG_BLOCK, &sigprof, NULL);
        kill(getpid(), SIGPROF);
        REQUIRE(sigsuspend(&none) == -1 && handled == round);
        sigprocmask(SIG_UNBLOCK, &sigprof, NULL);
    }
}

#ifdef __x86_64__
enum { SINGLE_STEP = 0x100 };

/* Leaves rcx as an earlier call at the same place does, and a signal waiting for that moment. */
static void step_to_system_call(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) != 0 || registers[REG_RAX] != SYS_read) {
        registers[REG_EFL] |= SINGLE_STEP;
        return;
    }
    registers[REG_EFL] &= ~SINGLE_STEP;
    registers[REG_RCX] = registers[REG_RIP] + 2;
    raise(SIGUSR1);
}

/* No signal makes the read of a file fail, not even one that comes just as it begins. */
SCENARIO(signal_as_a_read_begins)
{
    int file = open(arguments[0], O_RDONLY);
    struct sigaction step = {
        .sa_sigaction = step_to_system_call, .sa_flags = SA_SIGINFO, .sa_mask = only(SIGUSR1)};
    REQUIRE(sigaction(SIGTRAP, &step, NULL) == 0);
    handle(SIGUSR1, ignore, 0);
    warm_up();
    REQUIRE(read(file, data, 1) == 1);
    __asm__ volatile("int3");
    REQUIRE(read(file, data, 1) == 1);
}
#endif
