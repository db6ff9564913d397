#include "report/heading.h"

#include "view/attribution.h"
#include "view/text.h"

#include <math.h>

char *heading_title(const struct profile *profile)
{
    g_autoptr(GHashTable) commands = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        g_hash_table_add(commands, (void *)PROFILE_AT(profile, run, i)->command);
    unsigned count = g_hash_table_size(commands);
    const char *first = count ? PROFILE_AT(profile, run, 0)->command : NULL;
    first = first && *first ? first : "profile";
    return count > 1 ? g_strdup_printf("%s and %u other command%s", first, count - 1,
                                       text_plural(count - 1))
                     : g_strdup(first);
}

static void append_rate(GString *out, const struct profile_summary *summary)
{
    if (summary->samples == 0 || summary->measure != MEASURE_TIME)
        return;
    g_string_append_printf(out, ", %.0f Hz", summary->achieved_hz);
    /* A few samples more or less are no shortfall. */
    double slack = fmax(0.03, 3.0 / summary->samples);
    if (summary->achieved_hz < summary->asked_hz * (1 - slack))
        g_string_append_printf(out, " of %u asked", summary->asked_hz);
}

char *heading_totals(const struct profile_summary *summary)
{
    GString *out = g_string_new(NULL);
    bool is_cpu = summary->measure == MEASURE_TIME && summary->clock == SAMPLING_CPU;
    g_string_append_printf(
        out, "%s sample%s, %s %s", text_count(summary->samples).text, text_plural(summary->samples),
        text_amount(measure_unit(summary->measure), is_cpu ? summary->cpu_ns : summary->weight)
            .text,
        measure_phrase(summary->measure, summary->clock));
    if (summary->sampled_threads)
        g_string_append_printf(out, " on %s thread%s", text_count(summary->sampled_threads).text,
                               text_plural(summary->sampled_threads));
    if (summary->processes > summary->executions)
        g_string_append_printf(out, " in %s processes", text_count(summary->processes).text);
    if (summary->executions > 1)
        g_string_append_printf(out, " over %s runs", text_count(summary->executions).text);
    append_rate(out, summary);
    return g_string_free(out, false);
}

uint64_t heading_unsampled_ns(const struct profile_summary *summary)
{
    if (summary->clock == SAMPLING_CPU || summary->samples == 0)
        return summary->unsampled_ns;
    /* Wall samples catch a thread running by chance: allow three standard deviations. */
    double period_ns = (double)summary->weight / summary->samples;
    return summary->unsampled_ns > 3 * sqrt(period_ns * summary->cpu_ns) ? summary->unsampled_ns
                                                                         : 0;
}

char *heading_usage(const struct profile_summary *summary)
{
    GString *out = g_string_new(text_duration(summary->wall_ns).text);
    if (summary->clock == SAMPLING_WALL)
        g_string_append_printf(out, " elapsed, %s of CPU", text_duration(summary->cpu_ns).text);
    else
        g_string_append(out, " of wall time");
    double cores = summary->wall_ns ? (double)summary->cpu_ns / summary->wall_ns : 0;
    g_string_append_printf(out, ", %s cores busy", text_decimal(cores, cores < 0.95 ? 2 : 1).text);
    double unsampled =
        summary->cpu_ns ? 100.0 * heading_unsampled_ns(summary) / summary->cpu_ns : 0;
    /* Every run has a few milliseconds before its first sample and after its last. */
    if (unsampled >= 2 || (unsampled >= 0.5 && summary->unsampled_ns >= 50e6))
        g_string_append_printf(out, ", %s of CPU (%.0f%%) unsampled",
                               text_duration(summary->unsampled_ns).text, fmax(1, unsampled));
    if (summary->measure == MEASURE_TIME && summary->clock == SAMPLING_WALL && summary->weight) {
        g_string_append(out, "; threads' time: ");
        attribution_append_states(out, summary->state_ns);
    }
    return g_string_free(out, false);
}

char *heading_resources(const struct profile_summary *summary)
{
    const struct usage *usage = &summary->usage;
    if (!usage->peak_bytes || usage->user_ns + usage->system_ns < summary->cpu_ns / 10 * 9)
        return NULL;
    uint64_t switches = usage->voluntary_switches + usage->forced_switches;
    return g_strdup_printf(
        "%s user, %s system; %s page faults, %s context switch%s; peak memory %s",
        text_duration(usage->user_ns).text, text_duration(usage->system_ns).text,
        text_count(usage->faults).text, text_count(switches).text, switches == 1 ? "" : "es",
        text_bytes(usage->peak_bytes).text);
}

char *heading_selection(const struct view *view)
{
    g_autofree char *filters = view_describe_filters(view);
    if (!*filters || !view->recorded.weight)
        return NULL;
    return g_strdup_printf("Percentages are of the %s sample%s (%s, %s%% of all) selected by %s.",
                           text_count(view->total.samples).text, text_plural(view->total.samples),
                           text_amount(view_unit(view), view->total.weight).text,
                           text_decimal(100.0 * view->total.weight / view->recorded.weight, 1).text,
                           filters);
}
