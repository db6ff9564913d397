/* A thread's zone clock: CLOCK_MONOTONIC, read about once a millisecond, and carried forward in
 * between by the processor's own counter, which costs far less to read.
 *
 * The counter's rate is measured anew between each two readings. So nothing is calibrated at
 * start-up, no error builds up, and the recording holds plain nanoseconds. Unless the kernel keeps
 * its own time by the counter, every reading is the kernel's. */
#pragma once

#include "arch/counter.h"

#include <stdbool.h>
#include <stdint.h>

struct zone_clock {
    uint64_t span_ticks; /* how long the base may be carried forward; 0 if not at all */
    uint64_t base_ticks, base_ns;
    uint64_t ns_per_tick; /* times 2 to the 32nd */
    uint64_t kernel_ns;   /* at base_ticks; base_ns may be a little ahead of it */
    bool has_counter;
};

void zone_clock_init(struct zone_clock *clock);
uint64_t zone_clock_ask_kernel(struct zone_clock *clock);

static inline uint64_t zone_clock_after(const struct zone_clock *clock, uint64_t ticks)
{
    return clock->base_ns + (ticks * clock->ns_per_tick >> 32);
}

static inline uint64_t zone_clock_read(struct zone_clock *clock)
{
    if (__builtin_expect(clock->span_ticks, 1)) {
        uint64_t ticks = counter_read() - clock->base_ticks;
        if (__builtin_expect(ticks < clock->span_ticks, 1))
            return zone_clock_after(clock, ticks);
    }
    return zone_clock_ask_kernel(clock);
}
