/* How timed zones lie in a raw recording. Each block has one writer, the thread that is its owner.
 *
 * Paths last as long as the recording. Totals, histograms and events belong to a generation. */
#pragma once

#include "format/recording.h"

enum {
    ZONE_NAME_MAX = 1000, /* bytes; a longer name is cut */
    ZONE_PATH_MAX_DEPTH = 256,
    ZONE_MOST_OPEN = 1 << 20, /* on one thread at once */
    ZONE_MOST_NAMES = 50000,  /* that a process is sure to have room for */

    /* Single timings kept in a generation. The second half goes to long ones only, so that one
     * busy inner zone cannot empty the rest of the timeline. */
    ZONE_EVENT_BUDGET = 250000,
    ZONE_LONG_EVENT_NS = 1000000,
    /* Of the timings that this leaves out, the slowest are kept too, beside each totals block. */
    ZONE_SLOWEST_KEPT = 100,
    ZONE_SLOWEST_IN_BLOCK = 20,

    /* Each doubling of the duration has 64 buckets, whose middles are within 0.8% of their ends. */
    ZONE_BUCKET_BITS = 6,
    ZONE_BUCKETS = (64 - ZONE_BUCKET_BITS + 1) << ZONE_BUCKET_BITS,
    ZONE_BLOCK_BUCKETS = 58,
};

/* A zone inside the zones that enclose it. `count` bytes follow: the name and a NUL. No name is
 * twice on a path: a zone that recurses moves to the path's end. Equal paths may repeat. */
struct zone_path_block {
    struct block block;
    recording_ref parent; /* or 0 */
    char name[];
};

struct zone_sums {
    uint64_t sum_ns, self_ns, min_ns, max_ns;
    uint64_t squares_low, squares_high; /* the sum of the squared durations, in 128 bits */
    /* The latest duration, which joins the histogram only with the next one. A store whose address
     * has to wait for the clock would hold up the program's loads on many processors. */
    uint64_t latest_ns;
};

/* Every timing of one path. The writer fills the other sums and then raises `timings`, so
 * sums[timings & 1] is whole at any moment. */
struct zone_totals_block {
    struct block block;
    recording_ref path;
    uint32_t reserved;
    uint64_t timings;
    struct zone_sums sums[2];
};

/* A stretch of the histogram of one totals block. Stretches with no timing have no block. */
struct zone_histogram_block {
    struct block block;
    recording_ref totals;
    uint32_t first_bucket;
    uint64_t reserved;
    uint64_t timings[ZONE_BLOCK_BUCKETS];
};

struct zone_event_record {
    uint64_t start_ns; /* CLOCK_MONOTONIC; may lie before the generation's start */
    uint64_t duration_ns;
    recording_ref path;   /* 0 while the record is being overwritten */
    recording_ref thread; /* 0 for the block's owner */
};

/* `count` events, in the order in which they ended; or up to ZONE_SLOWEST_IN_BLOCK slow ones, in no
 * order, which slower ones overwrite. */
struct zone_events_block {
    struct block block;
    struct zone_event_record events[];
};

_Static_assert(sizeof(struct zone_histogram_block) == 512, "fills a block");

/* Durations below 128 ns have a bucket each. */
static inline uint32_t zone_bucket_of(uint64_t duration_ns)
{
    uint32_t shift = 63 - ZONE_BUCKET_BITS - __builtin_clzll(duration_ns | 1 << ZONE_BUCKET_BITS);
    return (shift << ZONE_BUCKET_BITS) + (duration_ns >> shift);
}

static inline uint64_t zone_bucket_middle_ns(uint32_t bucket)
{
    uint32_t doublings = bucket >> ZONE_BUCKET_BITS, shift = doublings ? doublings - 1 : 0;
    uint64_t leading_bits = bucket - (shift << ZONE_BUCKET_BITS);
    return (leading_bits << shift) + (UINT64_C(1) << shift >> 1);
}
