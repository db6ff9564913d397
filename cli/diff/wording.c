#include "cli/diff/wording.h"

#include <math.h>

const char *verdict_word(enum verdict verdict)
{
    return verdict == VERDICT_FASTER ? "faster" : verdict == VERDICT_SLOWER ? "slower" : "noise";
}

const char *verdict_text(const struct comparison *comparison, const struct change *change)
{
    enum verdict verdict = change->verdict;
    if (verdict == VERDICT_NOISE && change->may_be_drift)
        return "unsure";
    if (comparison_measure(comparison) == MEASURE_TIME || verdict == VERDICT_NOISE)
        return verdict_word(verdict);
    return verdict == VERDICT_FASTER ? "less" : "more";
}

struct figure compared_amount(const struct comparison *comparison, double amount)
{
    return text_amount(measure_unit(comparison_measure(comparison)), amount);
}

struct figure signed_amount(const struct comparison *comparison, double amount)
{
    struct figure figure = {"0"};
    if (fabs(amount) >= 0.5)
        g_snprintf(figure.text, sizeof figure.text, "%c%s", amount < 0 ? '-' : '+',
                   compared_amount(comparison, fabs(amount)).text);
    return figure;
}

struct figure signed_percent(double ns, double base_ns)
{
    if (base_ns <= 0)
        return ns > 0 ? (struct figure){"new"} : (struct figure){"0.0%"};
    double percent = fabs(100 * ns / base_ns);
    struct figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%s%s%%",
               percent < 0.05 ? ""
               : ns < 0       ? "-"
                              : "+",
               text_decimal(percent, percent < 999.95).text);
    return figure;
}

const char *comparison_total_name(const struct comparison *comparison)
{
    static const char *const names[MEASURES] = {[MEASURE_TIME] = "CPU time",
                                                [MEASURE_ALLOCATED] = "allocated memory",
                                                [MEASURE_PEAK] = "peak memory",
                                                [MEASURE_LEAKED] = "memory left allocated"};
    enum measure measure = comparison_measure(comparison);
    return view_is_wall(comparison->sides[BEFORE].view) ? "thread time" : names[measure] ?: measure_phrase(measure, SAMPLING_CPU);
}

char *comparison_headline(const struct comparison *comparison)
{
    const struct change *total = &comparison->total;
    g_autofree char *opening = total->verdict == VERDICT_NOISE
                                   ? g_strdup(total->may_be_drift ? "unclear" : "within noise")
                                   : g_strconcat(total->may_be_drift ? "probably " : "",
                                                 verdict_text(comparison, total), NULL);
    struct figure noise = total->ns[BEFORE] > 0 ? signed_percent(total->noise_ns, total->ns[BEFORE])
                                                : signed_amount(comparison, total->noise_ns);
    return g_strdup_printf(
        "%c%s: %s%s went from %s to %s (%s; noise is %s).", g_ascii_toupper(*opening), opening + 1,
        comparison_total_name(comparison), has_repeats(comparison->series) ? " per run" : "",
        compared_amount(comparison, total->ns[BEFORE]).text,
        compared_amount(comparison, total->ns[AFTER]).text,
        signed_percent(change_ns(total), total->ns[BEFORE]).text,
        noise.text + (noise.text[0] == '+'));
}

static char *origin_of_noise(const struct comparison *comparison)
{
    uint32_t before = comparison->series[BEFORE].runs, after = comparison->series[AFTER].runs;
    if (before == 1 && after == 1 && measure_is_heap(comparison_measure(comparison)))
        return g_strdup("Noise is that of sampling; --heap-interval 1 has none.");
    if (before == 1 && after == 1)
        return g_strdup_printf("With one run a side only sampling noise is known, and %.0f%% is "
                               "allowed for the machine's.",
                               hypot(comparison->series[BEFORE].assumed_percent,
                                     comparison->series[AFTER].assumed_percent) /
                                   M_SQRT2);
    uint32_t left_out = comparison->series[BEFORE].slow_runs;
    if (left_out)
        return g_strdup_printf("Noise is from the %u quickest of %u pairs of runs made by turns; "
                               "the machine disturbed the others (--every-run counts them).",
                               before, before + left_out);
    if (comparison->series[BEFORE].by_turns)
        return g_strdup_printf("Noise is from %u pairs of runs made by turns.", before);
    if (before == 1 || after == 1)
        return g_strdup_printf("Noise is from the variance between the %u %s runs; the single %s "
                               "run is taken to vary as they do.",
                               MAX(before, after), before > 1 ? "earlier" : "later",
                               before > 1 ? "later" : "earlier");
    return g_strdup_printf("Noise is from the variance between runs: %u before and %u after.%s",
                           before, after,
                           MIN(before, after) < 3 ? " More runs would narrow it." : "");
}

char *comparison_caveat(const struct comparison *comparison)
{
    g_autofree char *origin = origin_of_noise(comparison);
    return g_strconcat(origin,
                       comparison->total.may_be_drift
                           ? " The change is spread evenly, as when a machine drifts between two "
                             "recordings; 'sprof compare' can tell."
                           : "",
                       NULL);
}
