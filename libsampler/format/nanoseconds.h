/* The unit of every time in a recording. */
#pragma once

#include "arch/cpu.h"

#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline int64_t cpu_time_in(const struct rusage *usage)
{
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * (int64_t)NS_PER_SECOND +
           (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
}

/* Not by the vDSO, which faults in a program that has turned the time-stamp counter off. */
static inline uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    raw_syscall(SYS_clock_gettime, clock, (long)&now, 0, 0, 0, 0);
    return nanoseconds_of(now);
}
