#include "cli/diff/turns.h"

#include "profile/compare.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* Pairs are left out only if that narrows the noise to this share or less. */
#define WORTHWHILE_NARROWING 0.8

enum {
    FEWEST_KEPT = 5,
    FEWEST_SAMPLES_A_RUN = 20,
    MOST_LEFT_OUT_PERCENT = 80,
    FEWEST_TO_STOP = 6,
    /* The answer "no change" is clear once a change of this size is ruled out. */
    RESOLUTION_PERCENT = 3,
};

struct ranked_pair {
    double sum, difference;
    uint32_t index;
};

static int compare_sums(const void *left, const void *right)
{
    const struct ranked_pair *a = left, *b = right;
    return ASCENDING(a->sum, b->sum) ?: ASCENDING(a->index, b->index);
}

static int compare_numbers(const void *left, const void *right)
{
    return ASCENDING(*(const double *)left, *(const double *)right);
}

static double median_difference(const struct ranked_pair *ranked, uint32_t count)
{
    g_autofree double *sorted = g_new(double, count);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = ranked[i].difference;
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* Whether these differ from `expected` by more than chance allows, on the whole. */
static bool lean_one_way(const struct ranked_pair *ranked, uint32_t count, double expected)
{
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += ranked[i].difference - expected;
        squares += pow(ranked[i].difference - expected, 2);
    }
    double variance = count > 1 ? fmax(0, squares - sum * sum / count) / (count - 1) : INFINITY;
    return count > 1 && fabs(sum) > paired_deviations(count - 1) * sqrt(variance * count);
}

static uint32_t count_quiet(const struct ranked_pair *ranked, uint32_t count)
{
    uint32_t fewest = MAX(FEWEST_KEPT, count - count * MOST_LEFT_OUT_PERCENT / 100), best = count;
    double middle = median_difference(ranked, count), squares = 0, noise = 0, least = INFINITY;
    for (uint32_t kept = 1; kept <= count; kept++) {
        squares += pow(ranked[kept - 1].difference - middle, 2);
        /* The middle is estimated too, which costs one more degree of freedom. */
        noise = kept < fewest ? INFINITY : paired_deviations(kept - 2) * sqrt(squares) / kept;
        best = noise <= least ? kept : best;
        least = fmin(least, noise);
    }
    /* If the slow runs are all one side's, they are the program's doing and not the machine's. */
    bool worthwhile = least < WORTHWHILE_NARROWING * noise;
    return worthwhile && !lean_one_way(ranked + best, count - best, middle) ? best : count;
}

void choose_quiet_pairs(const struct run_pair *pairs, uint32_t count, double sample_ns, bool *kept)
{
    g_autofree struct ranked_pair *ranked = g_new(struct ranked_pair, count);
    for (uint32_t i = 0; i < count; i++)
        ranked[i] = (struct ranked_pair){pairs[i].ns[AFTER] + pairs[i].ns[BEFORE],
                                         pairs[i].ns[AFTER] - pairs[i].ns[BEFORE], i};
    qsort(ranked, count, sizeof *ranked, compare_sums);
    /* Brief runs differ by a sample more or less, and the quickest are no quieter. */
    bool are_brief = ranked[count / 2].sum < SIDES * FEWEST_SAMPLES_A_RUN * sample_ns;
    uint32_t quiet = are_brief ? count : count_quiet(ranked, count);
    for (uint32_t i = 0; i < count; i++)
        kept[ranked[i].index] = i < quiet;
}

struct change judge_pairs(const struct run_pair *pairs, uint32_t count, double sample_ns,
                          uint32_t strictness)
{
    g_autofree bool *kept = g_new(bool, count);
    choose_quiet_pairs(pairs, count, sample_ns, kept);
    uint32_t runs = 0;
    for (uint32_t i = 0; i < count; i++)
        runs += kept[i];
    struct series series[SIDES];
    struct tally tallies[SIDES] = {0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        series[side] = series_of_runs(runs, true);
        series[side].sample_ns = sample_ns;
        series[side].threads = 1;
        series[side].assumed_percent = ASSUMED_NOISE_PERCENT;
        for (uint32_t i = 0, run = 0; i < count; i++) {
            if (!kept[i])
                continue;
            tallies[side].batch_ns[batch_of_repeat(&series[side], run++)] += pairs[i].ns[side];
            series[side].recorded_ns += pairs[i].ns[side] / runs;
        }
    }
    return judge_change(series, tallies, strictness);
}

/* Each look is another chance of a false alarm, so they grow stricter with the square of their
 * number: all of them together add little to that verdict's own chance. */
bool pairs_are_enough(const struct run_pair *pairs, uint32_t count, double sample_ns,
                      double limit_percent)
{
    if (count < FEWEST_TO_STOP)
        return false;
    struct change strict = judge_pairs(pairs, count, sample_ns, count * count / FEWEST_TO_STOP);
    double change = change_ns(&strict), percent_ns = strict.ns[BEFORE] / 100;
    if (strict.verdict != VERDICT_NOISE)
        return change < 0 || limit_percent < 0 ||
               fabs(change - limit_percent * percent_ns) > strict.noise_ns;
    return fabs(change) + strict.noise_ns < fmax(RESOLUTION_PERCENT, limit_percent) * percent_ns &&
           judge_pairs(pairs, count, sample_ns, 1).verdict == VERDICT_NOISE;
}
