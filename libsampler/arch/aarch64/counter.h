#pragma once

#include <stdint.h>

/* The kernel's name for it, as a clock source. */
#define COUNTER_CLOCK_SOURCE "arch_sys_counter"

/* From 24 million to a thousand million, with the machine. */
static inline uint64_t counter_ticks_per_second(void)
{
    uint64_t ticks;
    __asm__("mrs %0, cntfrq_el0" : "=r"(ticks));
    return ticks;
}

/* In ticks: about 240 ns, 60 us, half a second and a millisecond. */
#define SLOWEST_EXACT_READING (counter_ticks_per_second() >> 22)
#define SHORTEST_BASELINE (counter_ticks_per_second() >> 14 | 256)
#define LONGEST_BASELINE (counter_ticks_per_second() >> 1)
#define LONGEST_SPAN (counter_ticks_per_second() >> 10 | 1)

/* Without the barrier, it may be read before earlier instructions have run. */
static inline uint64_t counter_read(void)
{
    uint64_t ticks;
    __asm__ volatile("isb\nmrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
