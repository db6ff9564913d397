/* Blocking calls that SA_RESTART does not restart, each made right after a burst of work.
 * Prints every call that failed with EINTR, woke early or came back short; exits 1 if any did. */
#define _GNU_SOURCE
#include "truth.h"
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ROUNDS = 40, WAIT_MS = 5, WAIT_NS = WAIT_MS * 1000000 };
static int disturbed;
WORKER(work)

#define CHECK(ok, least_ns)                                                                        \
    do {                                                                                           \
        int bad = 0;                                                                               \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            work(700000);                                                                          \
            int64_t start = clock_ns(CLOCK_MONOTONIC);                                             \
            bad += !(ok) || clock_ns(CLOCK_MONOTONIC) - start < (least_ns);                        \
        }                                                                                          \
        if (bad)                                                                                   \
            printf("disturbed %d/%d: %s\n", bad, ROUNDS, #ok);                                     \
        disturbed += bad;                                                                          \
    } while (0)

static struct timespec *deadline(struct timespec *at)
{
    int64_t ns = clock_ns(CLOCK_REALTIME) + WAIT_NS;
    *at = (struct timespec){ns / 1000000000, ns % 1000000000};
    return at;
}

static void *drain(void *fd)
{
    static char sink[1 << 16];
    while (read(*(int *)fd, sink, sizeof sink) != 0)
        usleep(100);
    return NULL;
}

int main(void)
{
    static char big[1 << 20];
    const struct timespec wait = {0, WAIT_NS};
    struct timespec at;
    struct epoll_event event;
    int epoll = epoll_create1(0), pair[2], pipe_fds[2];
    sigset_t usr1;
    sem_t never;
    pthread_t reader;

    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sem_init(&never, 0, 0);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || pipe(pipe_fds))
        return 2;
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, WAIT_MS * 1000},
               sizeof(struct timeval));
    pthread_create(&reader, NULL, drain, &pipe_fds[0]);

    CHECK(nanosleep(&wait, NULL) == 0, WAIT_NS);
    CHECK(usleep(WAIT_MS * 1000) == 0, WAIT_NS);
    CHECK(poll(NULL, 0, WAIT_MS) == 0, WAIT_NS);
    CHECK(ppoll(NULL, 0, &wait, &usr1) == 0, WAIT_NS);
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_MS * 1000}) == 0, WAIT_NS);
    CHECK(epoll_wait(epoll, &event, 1, WAIT_MS) == 0, WAIT_NS);
    CHECK(syscall(SYS_epoll_pwait, epoll, &event, 1, WAIT_MS, NULL, 8) == 0, WAIT_NS);
    CHECK(sigtimedwait(&usr1, NULL, &wait) == -1 && errno == EAGAIN, WAIT_NS);
    CHECK(sem_timedwait(&never, deadline(&at)) == -1 && errno == ETIMEDOUT, 0);
    CHECK(recv(pair[0], big, 1, 0) == -1 && errno == EAGAIN, 0);
    CHECK(read(pair[0], big, 1) == -1 && errno == EAGAIN, 0);
    CHECK(write(pipe_fds[1], big, sizeof big) == (ssize_t)sizeof big, 0);

    printf("%d calls disturbed\n", disturbed);
    return disturbed != 0;
}
