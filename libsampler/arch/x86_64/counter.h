#pragma once

#include <stdint.h>

/* The kernel's name for it, as a clock source. */
#define COUNTER_CLOCK_SOURCE "tsc"

/* In its ticks, of which there are about three in a nanosecond. */
enum {
    SLOWEST_EXACT_READING = 400, /* a slower one of the kernel's clock was disturbed */
    SHORTEST_BASELINE = 1 << 17,
    LONGEST_BASELINE = 1 << 30, /* a longer one may hold a suspend */
    LONGEST_SPAN = 1 << 21,
};

static inline uint64_t counter_read(void)
{
    return __builtin_ia32_rdtsc();
}
