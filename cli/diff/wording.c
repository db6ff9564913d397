#include "cli/diff/wording.h"

#include <math.h>

const char *verdict_word(enum verdict verdict)
{
    return verdict == VERDICT_FASTER ? "faster" : verdict == VERDICT_SLOWER ? "slower" : "noise";
}

const char *verdict_text(const struct comparison *comparison, enum verdict verdict)
{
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
    const char *opening =
        total->verdict == VERDICT_NOISE ? "within noise" : verdict_text(comparison, total->verdict);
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
                               "allowed for the machine's. 'sprof run --repeat 5' measures that.",
                               hypot(comparison->series[BEFORE].assumed_percent,
                                     comparison->series[AFTER].assumed_percent) /
                                   M_SQRT2);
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
    GString *text = g_string_new(origin);
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct series *series = &comparison->series[side];
        if (series->slow_runs)
            g_string_append_printf(
                text, " %u %s run%s took %.0f%% longer than the others, and %s left out.",
                series->slow_runs, side == BEFORE ? "earlier" : "later",
                text_plural(series->slow_runs), 100 * (series->slow_ns / series->recorded_ns - 1),
                series->slow_runs == 1 ? "is" : "are");
    }
    if (has_slow_runs(comparison->series))
        g_string_append(text, " --every-run leaves none out.");
    return g_string_free(text, false);
}
