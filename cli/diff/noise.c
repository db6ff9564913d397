#include "cli/diff/noise.h"

#include "profile/compare.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* How often chance alone gives a verdict, either way, among one set of candidates. */
#define FALSE_VERDICT_CHANCE 0.025
#define SINGLE_VERDICT_DEVIATIONS 2.2414 /* the normal quantile for that chance */

/* How seldom the spread of the other runs must give one as far out, for it to be set aside. */
#define SLOW_RUN_CHANCE 0.03

enum {
    /* Repeats shrink the assumed noise only this far: two series also differ by the machine's
     * drift and by the layout of their code, which no spread within either shows. */
    MOST_RUNS_CREDITED = 6,
    LEAST_CANDIDATE_SAMPLES = 5,
    /* The runs that are kept were chosen for agreeing, so verdicts on them are this much stricter.
     */
    SLOW_RUN_PENALTY = 8,
    /* Student's quantile for two runs allows for any spread at all. The true one is taken to be at
       most this multiple of the one seen, or this share of the time if that is more. */
    WORST_SPREAD_FACTOR = 4,
    WORST_SPREAD_PERCENT = 25,
    /* Past this multiple of the least variance, the machine is never quiet, and every run counts.
     */
    QUIET_VARIANCE = 2,
};

/* Of one side's mean time for a run. */
struct variance {
    double known;     /* sampling noise, and the least that is assumed of the machine */
    double estimated; /* what the spread between runs shows beyond that */
    uint32_t freedom; /* of the estimate */
    double worst;     /* the most that is believed of the two together */
};

static double square(double x)
{
    return x * x;
}

static double mean_of(const struct series *series, const struct tally *tally)
{
    double sum = 0;
    for (uint32_t batch = 0; batch < series->batches; batch++)
        sum += tally->batch_ns[batch];
    return sum / series->runs;
}

/* The best guess at the time if nothing changed. It leans on the more finely sampled side, so that
 * a side that was too coarse to see a thing at all still has noise. */
static double pooled_time(const struct series series[SIDES], const double ns[SIDES])
{
    double before_grain = series[BEFORE].sample_ns / series[BEFORE].runs;
    double after_grain = series[AFTER].sample_ns / series[AFTER].runs;
    if (before_grain + after_grain == 0)
        return 0;
    return (ns[BEFORE] * after_grain + ns[AFTER] * before_grain) / (before_grain + after_grain);
}

/* Timers count off a thread's time, so the whole is uncertain only by each thread's last sample.
 * How the whole is shared out is binomial. */
static double sampling_variance(const struct series *series, double ns)
{
    double grain = series->sample_ns;
    double share = ns < series->recorded_ns ? ns / series->recorded_ns : 1;
    double of_whole = fmin(ns * grain, square(share * grain) * series->threads / 4);
    return (ns * grain * (1 - share) + of_whole) / series->runs;
}

static double assumed_variance(const struct series *series, double ns)
{
    double deviation = series->assumed_percent / 100 / SINGLE_VERDICT_DEVIATIONS / M_SQRT2;
    return square(deviation * ns) / MIN(series->runs, MOST_RUNS_CREDITED);
}

static double observed_variance(const struct series *series, const struct tally *tally, double mean)
{
    double squares = 0;
    for (uint32_t batch = 0; batch < series->batches; batch++) {
        double runs = series->batch_runs[batch];
        squares += runs * square(tally->batch_ns[batch] / runs - mean);
    }
    return squares / (series->batches - 1) / series->runs;
}

static struct variance variance_of(const struct series both[SIDES], const struct tally *tally,
                                   const double ns[SIDES], enum side side)
{
    double mean = ns[side], pooled = pooled_time(both, ns);
    const struct series *series = &both[side];
    struct variance variance = {
        .known = sampling_variance(series, fmax(mean, pooled)) +
                 assumed_variance(series, ns[BEFORE]) + tally->variance / square(series->runs),
        .freedom = series->batches - 1,
    };
    if (variance.freedom)
        variance.estimated = fmax(0, observed_variance(series, tally, mean) - variance.known);
    variance.worst =
        variance.known + fmax(square(WORST_SPREAD_FACTOR) * variance.estimated,
                              square(mean * WORST_SPREAD_PERCENT / 100) / series->runs);
    return variance;
}

/* The size that a standard normal variable exceeds, either way, with this chance. */
static double normal_quantile(double chance)
{
    double z = sqrt(-2 * log(chance));
    for (int step = 0; step < 4; step++) {
        double tail = erfc(z / M_SQRT2);
        z += log(tail / chance) * tail / (M_2_SQRTPI / M_SQRT2 * exp(-z * z / 2));
    }
    return z;
}

/* Wallace's approximation. It errs on the wide side, and noticeably only below 3 degrees. */
static double student_quantile(double z, double freedom)
{
    return sqrt(freedom * expm1(square(z * (8 * freedom + 3) / (8 * freedom + 1)) / freedom));
}

/* A few runs may agree by luck, and a lone one shows no spread at all. So the runs of the shorter
 * series are taken to vary at least as much as those of the longer. */
static void lend_spread(const struct series series[SIDES], struct variance variances[SIDES])
{
    enum side longer = series[BEFORE].runs > series[AFTER].runs ? BEFORE : AFTER;
    enum side shorter = other_side(longer);
    double lent = variances[longer].estimated * series[longer].runs / series[shorter].runs;
    if (series[shorter].runs < series[longer].runs && lent > variances[shorter].estimated) {
        variances[longer].estimated += lent;
        variances[shorter].estimated = 0;
        variances[shorter].worst += square(WORST_SPREAD_FACTOR) * lent;
    }
}

static double noise_of(const struct variance variances[SIDES], uint32_t candidates)
{
    double sum = 0, uncertainty = 0; /* of the sum, as in Welch's test */
    for (enum side side = BEFORE; side < SIDES; side++) {
        sum += variances[side].known + variances[side].estimated;
        if (variances[side].freedom)
            uncertainty += square(variances[side].estimated) / variances[side].freedom;
    }
    double z = normal_quantile(FALSE_VERDICT_CHANCE / candidates);
    if (uncertainty == 0)
        return sqrt(sum) * z;
    return fmin(sqrt(sum) * student_quantile(z, square(sum) / uncertainty),
                sqrt(variances[BEFORE].worst + variances[AFTER].worst) * z);
}

struct change judge_change(const struct series series[SIDES], const struct tally tallies[SIDES],
                           uint32_t candidates)
{
    struct change change = {.verdict = VERDICT_NOISE};
    for (enum side side = BEFORE; side < SIDES; side++)
        change.ns[side] = mean_of(&series[side], &tallies[side]);

    struct variance variances[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++)
        variances[side] = variance_of(series, &tallies[side], change.ns, side);
    lend_spread(series, variances);
    change.noise_ns =
        noise_of(variances, MAX(candidates, 1) * (has_slow_runs(series) ? SLOW_RUN_PENALTY : 1));

    if (fabs(change_ns(&change)) > change.noise_ns)
        change.verdict = change_ns(&change) > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    return change;
}

static int compare_times(const void *left, const void *right)
{
    return ASCENDING(*(const double *)left, *(const double *)right);
}

static double batch_mean(const struct series *series, const struct tally *tally, uint32_t batch)
{
    return tally->batch_ns[batch] / series->batch_runs[batch];
}

/* Whether the `kept` fastest batches agree, on the two sides together, and the rest lie beyond both
 * their spread and the least noise of a single run. */
static bool rest_stands_out(const struct series series[SIDES], double sorted[SIDES][MAX_BATCHES],
                            const uint32_t kept[SIDES])
{
    double means[SIDES] = {0}, squares = 0; /* the squares are of shares of the mean */
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (uint32_t i = 0; i < kept[side]; i++)
            means[side] += sorted[side][i] / kept[side];
        for (uint32_t i = 0; means[side] > 0 && i < kept[side]; i++)
            squares += square(sorted[side][i] / means[side] - 1);
    }
    uint32_t freedom = kept[BEFORE] + kept[AFTER] - SIDES;
    /* Two runs agree by luck too often to speak against a third, and so do three against two. */
    if (freedom <= MAX(series[BEFORE].batches - kept[BEFORE], series[AFTER].batches - kept[AFTER]))
        return false;
    double deviations = student_quantile(normal_quantile(SLOW_RUN_CHANCE), freedom);
    for (enum side side = BEFORE; side < SIDES; side++) {
        struct series single = series[side];
        single.runs = 1;
        double mean = means[side], sampling = sampling_variance(&single, mean);
        double observed = squares / freedom * square(mean);
        double least = sampling + assumed_variance(&single, mean);
        double margin = fmax(deviations * sqrt(fmax(observed, sampling)),
                             SINGLE_VERDICT_DEVIATIONS * sqrt(least));
        if (kept[side] < series[side].batches && (mean == 0 || observed > QUIET_VARIANCE * least ||
                                                  sorted[side][kept[side]] <= mean + margin))
            return false;
    }
    return true;
}

/* About two thirds. */
static uint32_t fewest_kept(const struct series *series)
{
    return series->batches - (series->batches + 1) / 3;
}

bool find_slow_batches(const struct series series[SIDES], const struct tally tallies[SIDES],
                       bool slow[SIDES][MAX_BATCHES])
{
    double sorted[SIDES][MAX_BATCHES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (uint32_t batch = 0; batch < series[side].batches; batch++)
            sorted[side][batch] = batch_mean(&series[side], &tallies[side], batch);
        qsort(sorted[side], series[side].batches, sizeof(double), compare_times);
    }
    /* Slow runs hide each other, so every number of them is tried, and the greatest is taken. */
    uint32_t kept[SIDES] = {series[BEFORE].batches, series[AFTER].batches};
    for (uint32_t before = fewest_kept(&series[BEFORE]); before <= series[BEFORE].batches; before++)
        for (uint32_t after = fewest_kept(&series[AFTER]); after <= series[AFTER].batches; after++)
            if (before + after < kept[BEFORE] + kept[AFTER] &&
                rest_stands_out(series, sorted, (uint32_t[]){before, after})) {
                kept[BEFORE] = before;
                kept[AFTER] = after;
            }
    for (enum side side = BEFORE; side < SIDES; side++)
        for (uint32_t batch = 0; batch < series[side].batches; batch++)
            slow[side][batch] =
                kept[side] < series[side].batches &&
                batch_mean(&series[side], &tallies[side], batch) >= sorted[side][kept[side]];
    return kept[BEFORE] < series[BEFORE].batches || kept[AFTER] < series[AFTER].batches;
}

bool is_candidate(const struct series series[SIDES], const struct tally tallies[SIDES])
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        double ns = mean_of(&series[side], &tallies[side]) * series[side].runs;
        if (ns > 0 && ns >= LEAST_CANDIDATE_SAMPLES * series[side].sample_ns)
            return true;
    }
    return false;
}

int change_order(const struct change *a, const struct change *b)
{
    int order = (a->verdict == VERDICT_NOISE) - (b->verdict == VERDICT_NOISE);
    double a_ns = fabs(change_ns(a)), b_ns = fabs(change_ns(b));
    return order ? order : DESCENDING(a_ns, b_ns);
}
