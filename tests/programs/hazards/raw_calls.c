/* System calls written inline, which no wrapper sees, as each compiler lays them out. */
#include "scenario.h"
#include <sys/epoll.h>
#include <sys/syscall.h>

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

static void *sleep_after_work(void *work_ms)
{
    struct timespec pause = {0, 6 * MS};
    for (int round = 0; round < 3; round++) {
        work((intptr_t)work_ms * MS);
        int64_t start = clock_ns(CLOCK_MONOTONIC);
        REQUIRE(inline_call(SYS_nanosleep, (long)&pause, 0, 0) == 0);
        REQUIRE(clock_ns(CLOCK_MONOTONIC) - start >= 6 * MS);
    }
    return NULL;
}

static void *poll_after_work(void *work_ms)
{
    work((intptr_t)work_ms * MS);
    REQUIRE(inline_call(SYS_poll, 0, 0, 6) == 0);
    return NULL;
}

static void *await_after_work(void *work_ms)
{
    struct epoll_event event;
    int epoll = epoll_create1(0);
    work((intptr_t)work_ms * MS);
    REQUIRE(await_events(epoll, &event) == 0);
    return NULL;
}

/* Each on a new thread, whose first call comes after so many milliseconds. */
SCENARIO(after_work)
{
    void *work_ms = (void *)strtol(arguments[2], NULL, 10);
    pthread_join(start_thread(sleep_after_work, work_ms), NULL);
    pthread_join(start_thread(poll_after_work, work_ms), NULL);
    pthread_join(start_thread(await_after_work, work_ms), NULL);
}
