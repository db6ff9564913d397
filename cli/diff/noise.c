#include "cli/diff/noise.h"

#include "profile/compare.h"

#include <glib.h>
#include <math.h>

/* How often chance alone gives a verdict, either way, among one set of candidates. */
#define FALSE_VERDICT_CHANCE 0.025
#define SINGLE_VERDICT_DEVIATIONS 2.2414 /* the normal quantile for that chance */

/* The same for runs made by turns. It leaves room for the early looks, and the choice of pairs. */
#define PAIRED_VERDICT_CHANCE 0.004

/* Between two recordings a machine may slow all of a program by up to this factor, and one part of
 * it by this factor more than the rest. */
#define MOST_DRIFT 1.33
#define MOST_UNEVEN_DRIFT 1.15

enum {
    /* Repeats shrink the assumed noise only this far: two series also differ by the machine's
     * drift and by the layout of their code, which no spread within either shows. */
    MOST_RUNS_CREDITED = 6,
    LEAST_CANDIDATE_SAMPLES = 5,
    /* Student's quantile for two runs allows for any spread at all. The true one is taken to be at
       most this multiple of the one seen, or this share of the time if that is more. */
    WORST_SPREAD_FACTOR = 4,
    WORST_SPREAD_PERCENT = 25,
    /* Two copies of one program can differ by this much, through where their pages happen to lie.
     */
    LEAST_PAIRED_NOISE_PERCENT = 1,
    /* A few pairs may agree by luck, so a pair's deviation is never taken as less. */
    LEAST_PAIR_DEVIATION_PERCENT = 3,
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

static double worst_variance(const struct series *series, double seen, double ns)
{
    return fmax(square(WORST_SPREAD_FACTOR) * seen,
                square(ns * WORST_SPREAD_PERCENT / 100) / series->runs);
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
    variance.worst = variance.known + worst_variance(series, variance.estimated, mean);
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

static double noise_of(const struct variance variances[SIDES], double chance)
{
    double sum = 0, uncertainty = 0; /* of the sum, as in Welch's test */
    for (enum side side = BEFORE; side < SIDES; side++) {
        sum += variances[side].known + variances[side].estimated;
        if (variances[side].freedom)
            uncertainty += square(variances[side].estimated) / variances[side].freedom;
    }
    double z = normal_quantile(chance);
    if (uncertainty == 0)
        return sqrt(sum) * z;
    return fmin(sqrt(sum) * student_quantile(z, square(sum) / uncertainty),
                sqrt(variances[BEFORE].worst + variances[AFTER].worst) * z);
}

static double noise_between_series(const struct series series[SIDES],
                                   const struct tally tallies[SIDES], const double ns[SIDES],
                                   uint32_t candidates)
{
    struct variance variances[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++)
        variances[side] = variance_of(series, &tallies[side], ns, side);
    lend_spread(series, variances);
    return noise_of(variances, FALSE_VERDICT_CHANCE / candidates);
}

double paired_deviations(uint32_t freedom)
{
    return student_quantile(normal_quantile(PAIRED_VERDICT_CHANCE), freedom);
}

/* What the machine does to both runs of a pair is not in their difference. */
static double noise_within_pairs(const struct series series[SIDES],
                                 const struct tally tallies[SIDES], const double ns[SIDES],
                                 uint32_t candidates)
{
    struct tally differences = tallies[AFTER];
    tally_subtract(&differences, &tallies[BEFORE]);
    double percent_ns = series->assumed_percent > 0 ? ns[BEFORE] / 100 : 0, least = 0;
    for (enum side side = BEFORE; side < SIDES; side++)
        least += sampling_variance(&series[side], fmax(ns[side], pooled_time(series, ns))) +
                 tallies[side].variance / square(series->runs);
    least = fmax(least, square(LEAST_PAIR_DEVIATION_PERCENT * percent_ns) / series->runs);
    double observed = observed_variance(series, &differences, ns[AFTER] - ns[BEFORE]);
    double z = normal_quantile(PAIRED_VERDICT_CHANCE / candidates);
    double measured = fmin(sqrt(observed) * student_quantile(z, series->batches - 1),
                           sqrt(worst_variance(series, observed, fmax(ns[BEFORE], ns[AFTER]))) * z);
    return fmax(fmax(measured, sqrt(least) * z), LEAST_PAIRED_NOISE_PERCENT * percent_ns);
}

static bool is_beyond_drift(const double ns[SIDES])
{
    return ns[AFTER] >= MOST_DRIFT * ns[BEFORE] || ns[BEFORE] >= MOST_DRIFT * ns[AFTER];
}

/* Drift slows all of a program about alike, so a part that has moved against the rest has not
 * drifted. */
static bool may_be_drift(const struct series series[SIDES], const struct change *change)
{
    const double *ns = change->ns;
    if (series->by_turns || series->assumed_percent == 0)
        return false;
    double rest[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        rest[side] = series[side].recorded_ns - ns[side];
        if (!isfinite(rest[side]) || rest[side] <= series[side].recorded_ns / 4)
            return !is_beyond_drift(ns);
    }
    if (is_beyond_drift(rest) && is_beyond_drift(ns))
        return false;
    double expected = ns[BEFORE] * CLAMP(rest[AFTER] / rest[BEFORE], 1 / MOST_DRIFT, MOST_DRIFT);
    double excess = copysign(1, change_ns(change)) * (ns[AFTER] - expected);
    return excess <= fmax(change->noise_ns, (MOST_UNEVEN_DRIFT - 1) * fmin(expected, ns[AFTER]));
}

void rule_out_drift(struct change *change)
{
    change->may_be_drift = false;
    change->verdict = change_ns(change) > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

void suspect_drift(const struct series series[SIDES], struct change *change)
{
    change->may_be_drift = true;
    if (!has_repeats(series))
        change->verdict = VERDICT_NOISE;
}

struct change judge_change(const struct series series[SIDES], const struct tally tallies[SIDES],
                           uint32_t candidates)
{
    struct change change = {.verdict = VERDICT_NOISE};
    for (enum side side = BEFORE; side < SIDES; side++)
        change.ns[side] = mean_of(&series[side], &tallies[side]);
    change.noise_ns = (series->by_turns ? noise_within_pairs : noise_between_series)(
        series, tallies, change.ns, MAX(candidates, 1));
    if (!(fabs(change_ns(&change)) > change.noise_ns))
        return change;
    rule_out_drift(&change);
    if (may_be_drift(series, &change))
        suspect_drift(series, &change);
    return change;
}

struct series series_of_runs(uint32_t runs, bool by_turns)
{
    struct series series = {.runs = runs, .by_turns = by_turns};
    series.batches = MIN(runs, by_turns ? MAX_BATCHES : SERIES_BATCHES);
    for (uint32_t repeat = 0; repeat < runs; repeat++)
        series.batch_runs[batch_of_repeat(&series, repeat)]++;
    return series;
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
