/* System calls written inline, which no wrapper sees, as each compiler lays them out. */
#include "scenario.h"
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#ifdef __aarch64__
/* The handler can repeat a call only if it finds the first argument again. */
static inline __attribute__((always_inline)) long call_with_four(long number, long a, long b,
                                                                 long c, long d)
{
    register long x0 __asm__("x0"), x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = 0, x8 __asm__("x8") = number;
    __asm__ volatile("mov x0, %1\nsvc 0"
                     : "=&r"(x0)
                     : "r"(a), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x8)
                     : "memory");
    return x0;
}
#define inline_call(number, a, b, c) call_with_four(number, a, b, c, 0)
#define inline_poll(ms) inline_call(SYS_ppoll, 0, 0, (long)(&(struct timespec){0, (ms)*MS}))
#define await_events(epoll, event) call_with_four(SYS_epoll_pwait, epoll, (long)(event), 1, 6)
#else
static inline long inline_call(long number, long a, long b, long c)
{
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c)
                     : "rcx", "r11", "memory");
    return result;
}

NOINLINE static long await_events(int epoll, struct epoll_event *event)
{
    long result;
    register long timeout_ms __asm__("r10") = 6;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(SYS_epoll_wait), "D"(epoll), "S"(event), "d"(1), "r"(timeout_ms)
                     : "rcx", "r11", "memory");
    return result;
}

#define inline_poll(ms) inline_call(SYS_poll, 0, 0, ms)
#endif

static void *sleep_after_work(void *unused)
{
    struct timespec pause = {0, 6 * MS};
    for (int round = 0; round < 3; round++) {
        work(2 * MS);
        int64_t start = clock_ns(CLOCK_MONOTONIC);
        REQUIRE(inline_call(SYS_nanosleep, (long)&pause, 0, 0) == 0);
        REQUIRE(clock_ns(CLOCK_MONOTONIC) - start >= 6 * MS);
    }
    return unused;
}

static void *poll_after_work(void *unused)
{
    work(2 * MS);
    REQUIRE(inline_poll(6) == 0);
    return unused;
}

static void *await_after_work(void *unused)
{
    struct epoll_event event;
    int epoll = epoll_create1(0);
    work(2 * MS);
    REQUIRE(await_events(epoll, &event) == 0);
    return unused;
}

SCENARIO(after_work)
{
    pthread_join(start_thread(sleep_after_work, NULL), NULL);
    pthread_join(start_thread(poll_after_work, NULL), NULL);
    pthread_join(start_thread(await_after_work, NULL), NULL);
}

/* Two calls that share their instruction, as gcc -Os has them: the read jumps past the other's
 * number. */
long transfer(int socket, char *text, long size, bool is_write);
#ifdef __aarch64__
/* Here it is the descriptor that the read jumps past. */
__asm__(".text\n.globl transfer\ntransfer:\n"
        "mov x8, 63\ncbz w3, 1f\nmov x8, 64\nmov x0, 1\n1: svc 0\nret");
#else
__asm__(".text\n.globl transfer\ntransfer:\n"
        "xor %eax, %eax\ntest %cl, %cl\nje 1f\nmov $1, %eax\n1: syscall\nret");
#endif

/* How many reads were cut short. None may turn into a write. */
static int read_after_work(int64_t work_ns)
{
    int pair[2], interrupted = 0;
    char text[] = "never sent";
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    REQUIRE(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 8000},
                       sizeof(struct timeval)) == 0);
    for (int round = 0; round < 5; round++) {
        compute(work_ns);
        long result = transfer(pair[0], text, sizeof text, false);
        REQUIRE(result == -EAGAIN || result == -EINTR);
        interrupted += result == -EINTR;
    }
    REQUIRE(recv(pair[1], text, sizeof text, MSG_DONTWAIT) == -1);
    return interrupted;
}

SCENARIO(shared_instruction_interrupted)
{
    REQUIRE(read_after_work(MS) > 0);
}

SCENARIO(shared_instruction_undisturbed)
{
    REQUIRE(read_after_work(90 * MS) == 0);
}
