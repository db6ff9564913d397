/* Clocks and busy work for the programs that test zones and the API. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define MILLISECOND UINT64_C(1000000)
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline uint64_t wall_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline void pass_time(uint64_t duration_ns)
{
    for (uint64_t start_ns = wall_ns(); wall_ns() - start_ns < duration_ns;) {
    }
}

/* Inlined, so that the time is its caller's own. */
static inline __attribute__((always_inline)) void burn(uint64_t cpu_ns)
{
    uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (volatile int i = 0; i < 20000; i = i + 1) {
        }
}

struct named_case {
    const char *name;
    void (*run)(void);
};

/* Runs the case that the first argument names. The list ends with an empty entry. */
static inline int run_case(const struct named_case *cases, int argc, char **argv)
{
    CHECK(argc > 1);
    while (cases->name && strcmp(cases->name, argv[1]) != 0)
        cases++;
    CHECK(cases->name);
    cases->run();
    return 0;
}
