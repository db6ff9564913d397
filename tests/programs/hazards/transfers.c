/* Calls that are left open to the sampler's signal, many times over, with every byte checked. */
#include "scenario.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { SIZE = 1 << 20, ROUNDS = 12, WAYS = 6 };
static unsigned char sent[SIZE], zeros[8 * SIZE];
static int pair[2];

static void *check_what_arrives(void *unused)
{
    static unsigned char piece[1 << 16];
    long total = 0;
    for (long size; (size = read(pair[1], piece, sizeof piece)) != 0; total += size) {
        REQUIRE(size > 0);
        for (long i = 0; i < size; i++)
            REQUIRE(piece[i] == sent[(total + i) % SIZE]);
    }
    REQUIRE(total == (long)SIZE * ROUNDS * WAYS);
    return unused;
}

SCENARIO(large_writes)
{
    for (int i = 0; i < SIZE; i++)
        sent[i] = i % 251;
    struct iovec pieces[] = {
        {sent, 300000}, {sent, 0}, {sent + 300000, 7}, {sent + 300007, SIZE - 300007}};
    const struct msghdr message = {.msg_iov = pieces, .msg_iovlen = LENGTH(pieces)};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    pthread_t reader = start_thread(check_what_arrives, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        work(5 * MS);
        errno = 0;
        REQUIRE(write(pair[0], sent, SIZE) == SIZE);
        REQUIRE(send(pair[0], sent, SIZE, 0) == SIZE);
        REQUIRE(writev(pair[0], pieces, LENGTH(pieces)) == SIZE);
        REQUIRE(pwritev2(pair[0], pieces, LENGTH(pieces), -1, 0) == SIZE);
        REQUIRE(sendmsg(pair[0], &message, 0) == SIZE);
        REQUIRE(syscall(SYS_write, pair[0], sent, SIZE) == SIZE && errno == 0);
    }
    close(pair[0]);
    pthread_join(reader, NULL);
}

SCENARIO(large_reads)
{
    int device = open("/dev/zero", O_RDONLY);
    struct iovec halves[] = {{zeros, sizeof zeros / 2},
                             {zeros + sizeof zeros / 2, sizeof zeros / 2}};
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 150 * MS) {
        zeros[sizeof zeros - 1] = 1;
        REQUIRE(read(device, zeros, sizeof zeros) == sizeof zeros && !zeros[sizeof zeros - 1]);
        REQUIRE(pread(device, zeros, sizeof zeros, 0) == sizeof zeros);
        REQUIRE(readv(device, halves, 2) == sizeof zeros);
    }
}

/* A read that is short by itself must not wait for more. */
SCENARIO(short_reads)
{
    REQUIRE(pipe(pair) == 0);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 150 * MS)
        for (int i = 0; i < 1000; i++)
            REQUIRE(write(pair[1], "abc", 3) == 3 && read(pair[0], zeros, SIZE) == 3);
}

static void *answer_slowly(void *unused)
{
    for (char byte; read(pair[1], &byte, 1) == 1;)
        REQUIRE(usleep(10000) == 0 && write(pair[1], &byte, 1) == 1);
    return unused;
}

/* Any signal ends these two, whatever its flags. */
SCENARIO(endless_polls)
{
    char byte;
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    REQUIRE(epoll_ctl(epoll, EPOLL_CTL_ADD, pair[0], &event) == 0);
    start_thread(answer_slowly, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        work(5 * MS);
        errno = 0;
        REQUIRE(write(pair[0], "x", 1) == 1);
        REQUIRE(round % 2 ? poll(&(struct pollfd){pair[0], POLLIN, 0}, 1, -1) == 1
                          : epoll_wait(epoll, &event, 1, -1) == 1);
        REQUIRE(read(pair[0], &byte, 1) == 1 && errno == 0);
    }
}

/* So many calls that never wait, of each kind. */
SCENARIO(cheap_calls)
{
    char byte;
    int device = open("/dev/zero", O_RDWR);
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--)
        REQUIRE(read(device, &byte, 1) == 1 && write(device, &byte, 1) == 1 &&
                poll(&(struct pollfd){device, POLLIN, 0}, 1, 1000) == 1);
}

/* This program has no system call of its own, until it loads a library that has. */
SCENARIO(call_in_a_library)
{
    compute(20 * tick_ns());
    void *library = dlopen(arguments[2], RTLD_NOW);
    REQUIRE(library);
    long (*call)(long, long, long) = (long (*)(long, long, long))dlsym(library, "any_call");
    for (int round = 0; round < 3; round++) {
        REQUIRE(call(SYS_nanosleep, (long)&(struct timespec){0, 3 * tick_ns()}, 0) == 0);
        compute(8 * tick_ns());
    }
}
