/* Spends wall time in known ways, and prints how much. */
#include "scenario.h"
#include <stdio_ext.h>
#include <sys/epoll.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;
static int requests[2], replies[2];
static FILE *reply_stream;

#define TIMED(name, body)                                                                          \
    static int64_t name##_ns;                                                                      \
    NOINLINE static void name(void)                                                                \
    {                                                                                              \
        int64_t start = clock_ns(CLOCK_MONOTONIC);                                                 \
        body;                                                                                      \
        name##_ns += clock_ns(CLOCK_MONOTONIC) - start;                                            \
    }

static char byte, word[8];
TIMED(computing, work(10 * MS))
TIMED(sleeping, usleep(20000))
TIMED(locking, (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)))
TIMED(reading, REQUIRE(write(requests[1], "r", 1) == 1 && read(replies[0], &byte, 1) == 1))
/* fscanf reads through no function that a library can stand in for. */
TIMED(scanning, REQUIRE(write(requests[1], "s", 1) == 1 && fscanf(reply_stream, "%1s", word) == 1))

static void *serve(void *unused)
{
    for (char request; read(requests[0], &request, 1) == 1;) {
        if (request == 'l') {
            pthread_mutex_lock(&mutex);
            pthread_barrier_wait(&locked);
        }
        usleep(request == 'r' ? 5000 : 15000);
        if (request == 'l')
            pthread_mutex_unlock(&mutex);
        else
            REQUIRE(write(replies[1], "x", 1) == 1);
    }
    return unused;
}

SCENARIO(mixed)
{
    REQUIRE(pipe(requests) == 0 && pipe(replies) == 0);
    reply_stream = fdopen(replies[0], "r");
    pthread_barrier_init(&locked, NULL, 2);
    start_thread(serve, NULL);
    for (int i = 0; i < 30; i++) {
        computing();
        sleeping();
        REQUIRE(write(requests[1], "l", 1) == 1);
        pthread_barrier_wait(&locked);
        locking();
        reading();
        scanning();
    }
    PRINT_TRUTH(computing);
    PRINT_TRUTH(sleeping);
    PRINT_TRUTH(locking);
    PRINT_TRUTH(reading);
    PRINT_TRUTH(scanning);
}

NOINLINE static void *never_woken(void *unused)
{
    struct epoll_event event;
    REQUIRE(epoll_wait(epoll_create1(0), &event, 1, -1) < -1);
    return unused;
}

NOINLINE static void *never_answered(void *unused)
{
    REQUIRE(pipe(replies) == 0);
    FILE *stream = fdopen(replies[0], "r");
    /* A newer glibc's exit would wait for the stream's lock. */
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    REQUIRE(fscanf(stream, "%1s", word) < -1);
    return unused;
}

SCENARIO(for_ever)
{
    start_thread(never_woken, NULL);
    start_thread(never_answered, NULL);
    for (int i = 0; i < 50; i++)
        sleeping();
    PRINT_TRUTH(sleeping);
    fflush(stdout);
    if (arguments[2])
        raise(SIGKILL);
}

/* The thread's first unwinding comes while libunwind is held still for the fork. */
SCENARIO(begun_during_a_fork)
{
    /* Since glibc 2.41, fork blocks signals, so a SIGCHLD could end the other thread's wait. */
    sigset_t child_ended = only(SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    start_thread(never_woken, NULL);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    require_success_of(child);
    sleeping();
}
