/* Which allocations are samples, and what each stands for. Pure arithmetic.
 *
 * Every byte has the same chance, so an allocation of n bytes is a sample with the chance
 * p = 1 - exp(-(n + 1) / interval), and stands for 1 / p such allocations. */
#pragma once

#include "capture/heap/link.h"

struct estimate {
    struct heap_share share; /* without its site */
    double calls, calls_variance;
};

/* The bytes until the next sample. With an interval of 1, here and below, everything is one. */
uint64_t chance_draw(uint64_t *random, uint32_t interval);

struct estimate chance_estimate(uint64_t *random, uint32_t interval, uint64_t size);

/* The default interval is the least that costs next to nothing: 1 for a program that allocates
 * little, and up to a limit for one that allocates much. All zero is a new one. */
struct pace {
    uint32_t interval;
    int64_t credit; /* in frames that may be walked */
    uint64_t last_ns;
};

/* What a sample took. */
struct effort {
    uint32_t frames, new_records;
    bool was_cold; /* its walk had to decode tables */
};

/* Takes note of a sample, and returns the interval to go on with. */
uint32_t pace_next_interval(struct pace *pace, uint32_t limit, uint64_t now_ns,
                            struct effort effort);
