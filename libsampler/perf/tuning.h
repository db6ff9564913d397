/* Fits the size of the stack copy, and the kernel's period, to the program. */
#pragma once

#include "perf/tasks.h"

/* The tracker's counts at some moment. */
struct tuner_mark {
    uint64_t time_ns, samples, ended_threads, cpu_ns, sampled_ns, tails_ns;
};

struct tuner {
    bool gave_up;
    bool rings_are_busy, had_gaps; /* since the last change */
    uint32_t least_event_period;   /* any less has proved too much for the rings */
    uint64_t counted_ns;           /* when the events were last asked for their count */
    struct tuner_mark now, last_change, last_gap, last_growth;
};

struct tuning tuning_at_start(const struct perf_request *request);

/* After each drain. */
void tuner_observe(struct tuner *tuner, const struct tracker *tracker, uint64_t time_ns);

/* Whether the events should be replaced, and with what. */
bool tuner_advise(struct tuner *tuner, struct tracker *tracker, struct tuning *tuning);
