#include "cli/diff/repeats.h"

#include "profile/compare.h"

#include <string.h>

static int compare_starts(const void *left, const void *right, void *profile)
{
    const struct profile *runs = profile;
    uint64_t a = PROFILE_AT(runs, run, *(const uint32_t *)left)->start_unix_ns;
    uint64_t b = PROFILE_AT(runs, run, *(const uint32_t *)right)->start_unix_ns;
    return ASCENDING(a, b);
}

/* What a run did in its job. Arguments and folders are left out: they often differ by repeat. */
static char *role_of(const struct profile_run *run)
{
    const char *command = run->command ? run->command : "";
    g_autofree char *program = g_strndup(command, strcspn(command, " "));
    g_autofree char *name = g_path_get_basename(program);
    return g_strdup_printf("%d %s", run->rank, name);
}

/* The nth execution in each role belongs to the nth repeat. Returns how many repeats there are. */
static uint32_t number_repeats(const struct profile *profile, uint32_t *repeat_of_run)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t run = 0; run < PROFILE_COUNT(profile, run); run++)
        g_array_append_val(order, run);
    g_array_sort_with_data(order, compare_starts, (void *)profile);

    g_autoptr(GHashTable) count_of_role =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) count_of_execution = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint32_t repeats = 0;
    for (uint32_t i = 0; i < order->len; i++) {
        uint32_t index = g_array_index(order, uint32_t, i);
        struct profile_run *run = PROFILE_AT(profile, run, index);
        uint32_t count =
            GPOINTER_TO_UINT(g_hash_table_lookup(count_of_execution, &run->recording_id));
        if (!count || !run->recording_id) {
            char *role = role_of(run);
            count = GPOINTER_TO_UINT(g_hash_table_lookup(count_of_role, role)) + 1;
            g_hash_table_insert(count_of_role, role, GUINT_TO_POINTER(count));
            g_hash_table_insert(count_of_execution, &run->recording_id, GUINT_TO_POINTER(count));
        }
        repeat_of_run[index] = count - 1;
        repeats = MAX(repeats, count);
    }
    return repeats;
}

static uint32_t batch_of_repeat(const struct series *series, uint32_t repeat)
{
    return (uint64_t)repeat * series->batches / series->runs;
}

/* Heavy samples scatter more than light ones, so each counts in the mean by its own weight. */
static void weigh_samples(const struct profile *profile, enum measure measure,
                          struct series *series)
{
    double sum_ns = 0, squares = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure != measure)
            continue;
        sum_ns += trace->weight;
        squares += (double)trace->weight * trace->weight / MAX(trace->samples, 1);
    }
    series->sample_ns = sum_ns > 0 && !measure_is_heap(measure) ? squares / sum_ns : 0;
    series->recorded_ns = sum_ns / series->runs;
}

struct series series_of(const struct profile *profile, enum measure measure, uint32_t *batch_of_run)
{
    g_autofree uint32_t *repeat_of_run = g_new0(uint32_t, PROFILE_COUNT(profile, run) + 1);
    uint32_t repeats = number_repeats(profile, repeat_of_run);
    struct series series = {.runs = MAX(repeats, 1)};
    series.batches = MIN(series.runs, MAX_BATCHES);
    for (uint32_t repeat = 0; repeat < series.runs; repeat++)
        series.batch_runs[batch_of_repeat(&series, repeat)]++;
    for (uint32_t run = 0; run < PROFILE_COUNT(profile, run); run++)
        batch_of_run[run] = batch_of_repeat(&series, repeat_of_run[run]);
    series.threads = (double)PROFILE_COUNT(profile, thread) / series.runs;
    weigh_samples(profile, measure, &series);
    return series;
}

struct tally series_tally(const struct profile *profile, const uint32_t *batch_of_run)
{
    struct tally tally = {0};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure == MEASURE_TIME)
            tally.batch_ns[batch_of_run[profile_run_of_thread(profile, trace->thread)]] +=
                trace->weight;
    }
    return tally;
}

void series_set_aside(struct series *series, const bool slow[MAX_BATCHES],
                      const struct tally *recorded, uint32_t *batch_of_run, uint32_t run_count)
{
    uint32_t renumbered[MAX_BATCHES], kept = 0;
    double kept_ns = 0, slow_ns = 0;
    for (uint32_t batch = 0; batch < series->batches; batch++) {
        renumbered[batch] = slow[batch] ? NO_INDEX : kept;
        if (slow[batch]) {
            series->slow_runs += series->batch_runs[batch];
            slow_ns += recorded->batch_ns[batch];
        } else {
            series->batch_runs[kept++] = series->batch_runs[batch];
            kept_ns += recorded->batch_ns[batch];
        }
    }
    series->batches = kept;
    series->runs -= series->slow_runs;
    series->recorded_ns = kept_ns / series->runs;
    series->slow_ns = slow_ns / MAX(series->slow_runs, 1);
    for (uint32_t run = 0; run < run_count; run++)
        batch_of_run[run] = renumbered[batch_of_run[run]];
}
