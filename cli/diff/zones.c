#include "cli/diff/zones.h"

#include "view/patterns.h"
#include "view/selection.h"

#include <math.h>

/* Timings are exact, but they scatter: the least of them with the caches, and the greatest by as
 * much as a preemption takes. */
#define LEAST_SCATTER_NS 1e4
#define MOST_SCATTER_NS 4e6

struct row {
    struct compared_zone zone;
    struct tally tallies[SIDES];
};

static struct row *row_named(GHashTable *rows, const char *name)
{
    struct row *row = g_hash_table_lookup(rows, name);
    if (!row) {
        row = g_new0(struct row, 1);
        row->zone.name = name;
        g_hash_table_insert(rows, (char *)name, row);
    }
    return row;
}

static void add_side(GHashTable *rows, const struct compared_side *at, enum side side)
{
    const struct profile *profile = at->view->profile;
    g_autofree bool *threads = selected_threads(&at->options, profile);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++)
        threads[i] &= batch_of_thread(at, i) != NO_INDEX;

    g_autoptr(GArray) by_name = zone_summaries(profile, ZONES_BY_NAME, threads);
    for (uint32_t i = 0; i < by_name->len; i++) {
        const struct zone_summary *summary = &g_array_index(by_name, struct zone_summary, i);
        if (!at->options.zones->len || patterns_match(at->options.zones, summary->name))
            row_named(rows, summary->name)->zone.summaries[side] = *summary;
    }
    g_autoptr(GArray) by_run = zone_summaries(profile, ZONES_BY_RUN, threads);
    for (uint32_t i = 0; i < by_run->len; i++) {
        const struct zone_summary *summary = &g_array_index(by_run, struct zone_summary, i);
        struct row *row = g_hash_table_lookup(rows, summary->name);
        if (row)
            row->tallies[side].batch_ns[at->batch_of_run[summary->group]] += summary->sum_ns;
    }
}

/* A sum of timings varies as a count of samples does, if each weighed their variance over their
 * mean, and if no total held them back. */
static struct change judge_zone(const struct comparison *comparison, const struct row *row,
                                uint32_t candidates)
{
    struct series series[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct zone_summary *summary = &row->zone.summaries[side];
        double scatter_ns = summary->count > 1 && summary->mean_ns > 0
                                ? summary->std_ns * summary->std_ns / summary->mean_ns
                                : 0;
        series[side] = comparison->series[side];
        series[side].sample_ns = CLAMP(scatter_ns, LEAST_SCATTER_NS, MOST_SCATTER_NS);
        series[side].recorded_ns = INFINITY;
    }
    return judge_change(series, row->tallies, candidates);
}

static int compare_changes(const void *left, const void *right)
{
    const struct compared_zone *a = left, *b = right;
    int order = change_order(&a->time, &b->time);
    return order ? order : strcmp(a->name, b->name);
}

GArray *compare_zones(const struct comparison *comparison)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (enum side side = BEFORE; side < SIDES; side++)
        add_side(rows, &comparison->sides[side], side);

    GArray *zones = g_array_new(false, false, sizeof(struct compared_zone));
    GHashTableIter each;
    g_hash_table_iter_init(&each, rows);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct row *row = value;
        row->zone.time = judge_zone(comparison, row, g_hash_table_size(rows));
        g_array_append_val(zones, row->zone);
    }
    g_array_sort(zones, compare_changes);
    return zones;
}
