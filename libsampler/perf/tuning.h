/* Fits the size of the stack copy, and the kernel's period, to the program. */
#pragma once

#include "perf/tasks.h"

struct tuner {
    bool gave_up;
    bool rings_are_busy;
    uint64_t samples;                      /* the tracker's count when the copy last grew */
    uint64_t cpu_ns, sampled_ns, tails_ns; /* its times, at the last gap */
    uint64_t gap_ns, now_ns;
};

struct tuning tuning_at_start(uint32_t rate_hz);

/* After each drain. */
void tuner_observe(struct tuner *tuner, const struct tracker *tracker, uint64_t time_ns);

/* Whether the events should be replaced, and with what. */
bool tuner_advise(struct tuner *tuner, struct tracker *tracker, struct tuning *tuning);
