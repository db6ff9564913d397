#include "view/zone_summary.h"

#include "profile/compare.h"
#include "view/selection.h"

#include <math.h>
#include <string.h>

/* One total, under the row that it adds to. */
struct part {
    const char *name;
    uint32_t group;
    const struct profile_zone_total *total;
};

static uint32_t group_of(const struct profile *profile, enum zone_grouping grouping,
                         uint32_t thread)
{
    uint32_t process = PROFILE_AT(profile, thread, thread)->process;
    switch (grouping) {
    case ZONES_BY_THREAD:
        return thread;
    case ZONES_BY_PROCESS:
        return process;
    case ZONES_BY_RUN:
        return PROFILE_AT(profile, process, process)->run;
    default:
        return NO_INDEX;
    }
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return a->name != b->name ? strcmp(a->name, b->name) : ASCENDING(a->group, b->group);
}

static int compare_buckets(const void *left, const void *right)
{
    const struct zone_bucket *a = left, *b = right;
    return ASCENDING(a->value_ns, b->value_ns);
}

static int compare_sums(const void *left, const void *right)
{
    const struct zone_summary *a = left, *b = right;
    return DESCENDING(a->sum_ns, b->sum_ns);
}

/* The ends are known exactly, so no percentile is shown beyond them. */
static uint64_t percentile(const struct zone_summary *summary, const GArray *buckets, int percent)
{
    uint64_t rank = ((__uint128_t)summary->ranked * percent + 99) / 100, seen = 0;
    if (rank <= 1)
        return summary->min_ns;
    for (guint i = 0; i < buckets->len && rank < summary->ranked; i++) {
        const struct zone_bucket *bucket = &g_array_index(buckets, struct zone_bucket, i);
        seen += bucket->count;
        if (seen >= rank)
            return CLAMP(bucket->value_ns, summary->min_ns, summary->max_ns);
    }
    return summary->max_ns;
}

static void add_percentiles(struct zone_summary *summary, const struct profile *profile,
                            const struct part *parts, size_t count)
{
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct zone_bucket));
    for (size_t i = 0; i < count; i++) {
        const struct profile_zone_total *total = parts[i].total;
        if (total->bucket_count)
            g_array_append_vals(
                buckets,
                &g_array_index(profile->zone_buckets, struct zone_bucket, total->first_bucket),
                total->bucket_count);
    }
    g_array_sort(buckets, compare_buckets);
    for (guint i = 0; i < buckets->len; i++)
        summary->ranked += g_array_index(buckets, struct zone_bucket, i).count;
    summary->p50_ns = percentile(summary, buckets, 50);
    summary->p99_ns = percentile(summary, buckets, 99);
}

/* Adds the spread within each part to the spread between the parts' means. */
static double deviation(const struct zone_summary *summary, const struct part *parts, size_t count)
{
    if (summary->count < 2)
        return NAN;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile_zone_total *total = parts[i].total;
        double shift = (double)total->sum_ns / total->count - summary->mean_ns;
        squares += total->squared_deviations + shift * shift * total->count;
    }
    return sqrt(squares / (summary->count - 1));
}

static struct zone_summary summarize(const struct profile *profile, const struct part *parts,
                                     size_t count)
{
    struct zone_summary summary = {
        .name = parts->name, .group = parts->group, .min_ns = UINT64_MAX};
    for (size_t i = 0; i < count; i++) {
        const struct profile_zone_total *total = parts[i].total;
        summary.count += total->count;
        summary.sum_ns += total->sum_ns;
        summary.self_ns += total->self_ns;
        summary.min_ns = MIN(summary.min_ns, total->min_ns);
        summary.max_ns = MAX(summary.max_ns, total->max_ns);
    }
    summary.mean_ns = (double)summary.sum_ns / summary.count;
    summary.std_ns = deviation(&summary, parts, count);
    add_percentiles(&summary, profile, parts, count);
    return summary;
}

static GArray *summarize_selected(const struct profile *profile, enum zone_grouping grouping,
                                  const bool *threads, const bool *zones)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(struct part));
    for (guint i = 0; i < PROFILE_COUNT(profile, zone_total); i++) {
        const struct profile_zone_total *total = PROFILE_AT(profile, zone_total, i);
        struct part part = {PROFILE_AT(profile, zone, total->zone)->name,
                            group_of(profile, grouping, total->thread), total};
        if (total->count && (!threads || threads[total->thread]) && (!zones || zones[total->zone]))
            g_array_append_val(sorted, part);
    }
    g_array_sort(sorted, compare_parts);

    GArray *summaries = g_array_new(false, false, sizeof(struct zone_summary));
    const struct part *parts = (const struct part *)sorted->data;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && compare_parts(&parts[first], &parts[end]) == 0)
            end++;
        struct zone_summary summary = summarize(profile, &parts[first], end - first);
        g_array_append_val(summaries, summary);
    }
    g_array_sort(summaries, compare_sums); /* stable, so equal sums stay in order of name */
    return summaries;
}

GArray *zone_summaries(const struct profile *profile, enum zone_grouping grouping,
                       const bool *threads)
{
    return summarize_selected(profile, grouping, threads, NULL);
}

GArray *zone_summaries_in_view(const struct profile *profile, const struct view_options *options)
{
    static const enum zone_grouping groupings[] = {[BY_NOTHING] = ZONES_BY_NAME,
                                                   [BY_THREAD] = ZONES_BY_THREAD,
                                                   [BY_PROCESS] = ZONES_BY_PROCESS};
    g_autofree bool *threads = selected_threads(options, profile);
    g_autofree bool *zones = selected_zones(options, profile);
    return summarize_selected(profile, groupings[options->by], threads, zones);
}
