/* Workloads measure their own CPU time per function, so a profile can be held against it.
 * Each prints "truth FUNCTION NANOSECONDS" lines. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The time between the kernel's ticks. */
static inline int64_t tick_ns(void)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return resolution.tv_nsec;
}

/* Computes for `ns` of this thread's CPU time; returns the time really used. */
static inline __attribute__((always_inline)) int64_t burn(int64_t ns)
{
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID), used;
    do {
        for (volatile int i = 0; i < 8000; i++) {
        }
        used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    } while (used < ns);
    return used;
}

/* Defines `void name(int64_t ns)`, which burns that long and keeps its own total. */
#define WORKER(name)                                                                               \
    static _Atomic int64_t name##_ns;                                                              \
    NOINLINE void name(int64_t ns)                                                                 \
    {                                                                                              \
        name##_ns += burn(ns);                                                                     \
    }

#define PRINT_TRUTH(name) printf("truth %s %lld\n", #name, (long long)name##_ns)
