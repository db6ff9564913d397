/* Whether a time differs between two profiles by more than noise. docs/diff.md gives the method.
 *
 * Noise has two parts. Sampling noise follows from the sample counts. The machine's noise is
 * measured between the repeats of a series; with one run a side it can only be assumed. How the
 * machine drifts from one series to the other is seen only if they were made by turns.
 *
 * For another measure than time, what is named _ns here is in that measure's unit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum side { BEFORE, AFTER, SIDES };

/* Neighbouring runs share the machine's mood, so a long series is judged in this many batches of
 * consecutive runs, whose means are nearer to independent. Pairs are nearly so already. */
enum { SERIES_BATCHES = 8, MAX_BATCHES = 16 };

/* Two single runs of one program are taken to differ by up to this much, through the machine. From
 * start to end they differ by more, since they also wait for cores. */
enum { ASSUMED_NOISE_PERCENT = 5, ASSUMED_WALL_NOISE_PERCENT = 20 };

/* What the noise on one side depends on. Times are for one run. */
struct series {
    uint32_t runs;      /* at least 1 */
    uint32_t slow_runs; /* more runs, which were left out */
    bool by_turns;      /* its nth run is the neighbour of the other side's nth */
    uint32_t batches;   /* at least 1 */
    uint32_t batch_runs[MAX_BATCHES];
    double sample_ns;   /* the time that a sample stands for; 0 if times are exact */
    double recorded_ns; /* all that was sampled, selected or not */
    double threads;
    double assumed_percent;
};

/* The time of one thing on one side, summed over each batch's runs. Starts as zero. */
struct tally {
    double batch_ns[MAX_BATCHES];
    double variance; /* of their sum, where the samples state it, as the heap's do */
};

enum verdict { VERDICT_NOISE, VERDICT_FASTER, VERDICT_SLOWER };

struct change {
    double ns[SIDES]; /* for one run */
    double noise_ns;  /* a difference up to this size proves nothing */
    enum verdict verdict;
    /* It is beyond that, but drift would look the same. With one run a side the verdict is then
     * VERDICT_NOISE. */
    bool may_be_drift;
};

/* `candidates` is how many things are being judged together: the more there are, the larger is the
 * largest difference that chance gives, and so the noise. */
struct change judge_change(const struct series series[SIDES], const struct tally tallies[SIDES],
                           uint32_t candidates);

/* Gives a change that may be drift its verdict after all. */
void rule_out_drift(struct change *change);
/* The reverse, for a change that is beyond noise. */
void suspect_drift(const struct series series[SIDES], struct change *change);

/* A series with its batches, and nothing else. */
struct series series_of_runs(uint32_t runs, bool by_turns);

static inline uint32_t batch_of_repeat(const struct series *series, uint32_t repeat)
{
    return (uint64_t)repeat * series->batches / series->runs;
}

/* How many standard errors a mean of paired differences must be from 0, to count. */
double paired_deviations(uint32_t freedom);

/* Whether a thing has samples enough to be found changed. */
bool is_candidate(const struct series series[SIDES], const struct tally tallies[SIDES]);

/* For sorting: changes that are beyond noise first, and the larger before the smaller. */
int change_order(const struct change *a, const struct change *b);

static inline enum side other_side(enum side side)
{
    return side == BEFORE ? AFTER : BEFORE;
}

/* Whether the machine's noise is measured, rather than assumed. */
static inline bool has_repeats(const struct series series[SIDES])
{
    return series[BEFORE].runs > 1 || series[AFTER].runs > 1;
}

static inline double change_ns(const struct change *change)
{
    return change->ns[AFTER] - change->ns[BEFORE];
}

static inline void tally_add(struct tally *sum, const struct tally *more)
{
    for (int batch = 0; batch < MAX_BATCHES; batch++)
        sum->batch_ns[batch] += more->batch_ns[batch];
    sum->variance += more->variance;
}

static inline void tally_subtract(struct tally *sum, const struct tally *part)
{
    for (int batch = 0; batch < MAX_BATCHES; batch++)
        sum->batch_ns[batch] -= part->batch_ns[batch];
    sum->variance -= part->variance;
}
