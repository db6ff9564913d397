/* The heap in a raw recording: running totals for each stack, which a process updates in place. So
 * they take room for the distinct stacks alone, and are there after any kind of death.
 *
 * The highest of many noisy estimates is too high. So the samples are dealt into two halves with
 * independent errors, and each half is read at the moment when the other was highest. */
#pragma once

#include "format/recording.h"

enum {
    HEAP_HALVES = 2,
    HEAP_SERIES_SLOTS = 240,
    HEAP_DEFAULT_INTERVAL = 512 << 10,
    HEAP_MAX_INTERVAL = 1 << 30,
};

/* An estimate of some bytes. */
struct heap_tally {
    uint64_t bytes;
    uint64_t half_samples; /* a sample that the halves share counts once in each, others twice */
    double variance;
};

/* A record that changes in place belongs to the generation of its last change. Before its first
 * change in a later one it is copied to `earlier`, so that the one before stays readable. */
struct heap_version {
    uint32_t generation;
    recording_ref earlier;
};

/* The allocations of one stack, on one thread and in one zone. */
struct heap_site {
    struct heap_version version;
    recording_ref stack; /* 0 in a record that is some site's `earlier` */
    recording_ref zone;
    recording_ref thread;  /* 0 for the threads that share their sites */
    uint32_t thread_start; /* the low bits of its start, since its block may be recycled */
    uint8_t end;           /* enum walk_end */
    uint8_t of_bench;
    uint8_t reserved[6];

    struct heap_tally allocated; /* in this generation, as are the calls */
    double calls, calls_variance;
    struct heap_tally live[HEAP_HALVES];
    /* at_peak[h] is the other half's `live` as it was when half h set its record number
     * peaks_seen[h]. If h has set one since, that `live` has not changed from then on. */
    uint64_t peaks_seen[HEAP_HALVES];
    struct heap_tally at_peak[HEAP_HALVES];
    uint64_t reserved_too;
};

enum heap_ending { HEAP_NOT_ENDED, HEAP_ENDED_BY_EXIT, HEAP_ENDED_BY_EXEC };

/* One for each process image that has allocated. A block with a count of 0 is one's `earlier`. */
struct heap_block {
    struct block block;
    struct heap_version version;
    uint64_t peaks[HEAP_HALVES]; /* how often each half has set a record */
    uint8_t bypassed;            /* another malloc comes before ours, and has passed nothing on */
    uint8_t ending;              /* enum heap_ending */
    uint8_t reserved[6];
    uint32_t widest_interval; /* that any sample has been taken with */

    /* The most that was live in each stretch of slot_ns, from start_ns on. */
    uint32_t slot_count;
    uint64_t start_ns, slot_ns;
    uint64_t slots[HEAP_SERIES_SLOTS];
};

_Static_assert(sizeof(struct heap_site) % RECORDING_REF_UNIT == 0, "every site has a ref");
_Static_assert(sizeof(struct heap_block) <= 2048, "it fills a block well");
