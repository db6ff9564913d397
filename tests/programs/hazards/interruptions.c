/* The program's own signals and errors end a call just as they would if ours had not met it. */
#include "scenario.h"
#include <fenv.h>
#include <netinet/in.h>
#include <sys/socket.h>

static char data[32 << 20];

static void ignore(int signal)
{
    (void)signal;
}

/* So that the precise timer is in use, if it is going to be. */
static void warm_up(void)
{
    work(40 * MS);
}

static void *signal_soon(void *thread)
{
    usleep(100000);
    pthread_kill((pthread_t)thread, SIGUSR1);
    return NULL;
}

/* SIGALRM ends the program if the call goes on for ever. */
static void interrupt_soon(void (*handler)(int), int flags)
{
    handle(SIGUSR1, handler, flags);
    alarm(10);
    pthread_detach(start_thread(signal_soon, (void *)pthread_self()));
}

static void make_system_calls(int signal)
{
    (void)signal;
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start < 100 * MS)
        for (int i = 0; i < 10000; i++)
            getpid();
}

SCENARIO(read_ended_by_a_busy_handler)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    warm_up();
    interrupt_soon(make_system_calls, 0);
    REQUIRE(read(ends[0], data, 1) == -1 && errno == EINTR);
}

SCENARIO(write_ended_by_a_restarting_handler)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    warm_up();
    interrupt_soon(ignore, SA_RESTART);
    ssize_t written = write(ends[1], data, sizeof data);
    REQUIRE(written > 0 && written < (ssize_t)sizeof data);
}

static void *close_soon(void *socket)
{
    usleep(300000);
    close((int)(long)socket);
    return NULL;
}

/* A second failure would come with SIGPIPE. */
SCENARIO(write_ended_by_a_reset)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), own = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(setsockopt(own, SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)) == 0);
    REQUIRE(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    REQUIRE(connect(own, (struct sockaddr *)&address, size) == 0);
    long peer = accept(listener, NULL, NULL);
    /* Once the peer's buffer is full too, the next write moves a little and then no more. */
    for (int i = 0; i < 10; i++, usleep(20000))
        while (i < 9 && send(own, data, 1024, MSG_DONTWAIT) > 0) {
        }
    REQUIRE(setsockopt(own, SOL_SOCKET, SO_SNDBUF, &(int){65536}, sizeof(int)) == 0);
    warm_up();
    start_thread(close_soon, (void *)peer);
    while (write(own, data, sizeof data) > 0) {
    }
    REQUIRE(errno == ECONNRESET);
}

static int empty_pipe[2];
static __thread volatile int alarms;
static __thread volatile bool met_the_call;

/* The second signal is for a call that has missed the first. */
static void note_alarm(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    if (alarms++ > 0)
        return;
#ifdef __x86_64__
    met_the_call = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] == -EINTR;
#else
    met_the_call = (long)((ucontext_t *)context)->uc_mcontext.regs[0] == -EINTR;
#endif
    for (volatile int i = 0; i < 50000; i++) {
    }
}

static void *read_until_alarm(void *unused)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
    event._sigev_un._tid = gettid();
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{1, 0}, {0, 30000}}, NULL);
    if (!alarms)
        REQUIRE(read(empty_pipe[0], data, 1) == -1 && errno == EINTR);
    REQUIRE(!met_the_call || alarms == 1);
    timer_delete(timer);
    return unused;
}

/* Some handlers return just as our signal comes. Each thread is interrupted once, since that makes
 * it hold its later calls. */
SCENARIO(first_interruptions)
{
    struct sigaction action = {.sa_sigaction = note_alarm, .sa_flags = SA_SIGINFO};
    REQUIRE(pipe(empty_pipe) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    for (int i = 0; i < 1000; i++)
        pthread_join(start_thread(read_until_alarm, NULL), NULL);
}

static sigset_t mask_in_handler;

static void note_mask(int signal)
{
    (void)signal;
    sigprocmask(SIG_BLOCK, NULL, &mask_in_handler);
}

SCENARIO(handler_under_the_mask_of_a_wait)
{
    struct sigaction action = {.sa_handler = note_mask, .sa_flags = SA_ONSTACK};
    sigset_t usual = only(SIGUSR1), waiting = only(SIGTERM);
    sigaddset(&usual, SIGUSR2);
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && sigprocmask(SIG_SETMASK, &usual, NULL) == 0);
    warm_up();
    raise(SIGUSR1);
    sigsuspend(&waiting);
    REQUIRE(sigismember(&mask_in_handler, SIGTERM) && !sigismember(&mask_in_handler, SIGUSR2));
}

SCENARIO(floating_point_flags)
{
    warm_up();
    for (int i = 0; i < 20; i++) {
        feclearexcept(FE_ALL_EXCEPT);
        usleep(5000);
        REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
    }
}
