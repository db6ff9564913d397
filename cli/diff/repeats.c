#include "cli/diff/repeats.h"

#include "cli/diff/turns.h"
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

/* One side, before its repeats are put in batches. */
struct repeats {
    const struct profile *profile;
    uint32_t count;
    uint32_t *of_run;
    uint64_t *starts; /* in Unix time */
    double *weights;
    double sample_ns;
};

/* Heavy samples scatter more than light ones, so each counts in the mean by its own weight. */
static struct repeats repeats_of(const struct profile *profile, enum measure measure,
                                 uint32_t *repeat_of_run)
{
    uint32_t count = MAX(number_repeats(profile, repeat_of_run), 1);
    struct repeats repeats = {
        profile, count, repeat_of_run, g_new0(uint64_t, count), g_new0(double, count), 0};
    for (uint32_t run = 0; run < PROFILE_COUNT(profile, run); run++) {
        uint64_t *start = &repeats.starts[repeat_of_run[run]];
        *start = MIN(*start ?: UINT64_MAX, PROFILE_AT(profile, run, run)->start_unix_ns);
    }
    double sum_ns = 0, squares = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure != measure)
            continue;
        repeats.weights[repeat_of_run[profile_run_of_thread(profile, trace->thread)]] +=
            trace->weight;
        sum_ns += trace->weight;
        squares += (double)trace->weight * trace->weight / MAX(trace->samples, 1);
    }
    repeats.sample_ns = sum_ns > 0 && !measure_is_heap(measure) ? squares / sum_ns : 0;
    return repeats;
}

static bool were_made_by_turns(const struct repeats both[SIDES])
{
    const uint64_t *before = both[BEFORE].starts, *after = both[AFTER].starts;
    bool by_turns = both[BEFORE].count == both[AFTER].count && both[BEFORE].count > 1;
    for (uint32_t i = 0; by_turns && i < both[BEFORE].count; i++)
        by_turns = before[i] != after[i] &&
                   (i == 0 || MAX(before[i - 1], after[i - 1]) < MIN(before[i], after[i]));
    return by_turns;
}

/* For each pair, whether it is kept. */
static bool *quiet_pairs_of(const struct repeats both[SIDES])
{
    uint32_t count = both[BEFORE].count;
    g_autofree struct run_pair *pairs = g_new(struct run_pair, count);
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (struct run_pair){{both[BEFORE].weights[i], both[AFTER].weights[i]}};
    bool *kept = g_new(bool, count);
    choose_quiet_pairs(pairs, count, both[BEFORE].sample_ns, kept);
    return kept;
}

/* Turns the runs' repeats into their batches. `kept` may be NULL. */
static struct series put_in_batches(const struct repeats *repeats, bool by_turns, const bool *kept)
{
    uint32_t runs = 0;
    for (uint32_t i = 0; i < repeats->count; i++)
        runs += !kept || kept[i];
    struct series series = series_of_runs(runs, by_turns);
    series.slow_runs = repeats->count - runs;
    series.sample_ns = repeats->sample_ns;
    series.threads = (double)PROFILE_COUNT(repeats->profile, thread) / repeats->count;
    g_autofree uint32_t *batches = g_new(uint32_t, repeats->count);
    for (uint32_t i = 0, place = 0; i < repeats->count; i++) {
        batches[i] = kept && !kept[i] ? NO_INDEX : batch_of_repeat(&series, place++);
        series.recorded_ns += batches[i] == NO_INDEX ? 0 : repeats->weights[i] / runs;
    }
    for (uint32_t run = 0; run < PROFILE_COUNT(repeats->profile, run); run++)
        repeats->of_run[run] = batches[repeats->of_run[run]];
    return series;
}

void find_series(const struct profile *const profiles[SIDES], enum measure measure, bool leave_out,
                 struct series series[SIDES], uint32_t *const batch_of_run[SIDES])
{
    struct repeats both[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++)
        both[side] = repeats_of(profiles[side], measure, batch_of_run[side]);
    bool by_turns = were_made_by_turns(both);
    g_autofree bool *kept = by_turns && leave_out ? quiet_pairs_of(both) : NULL;
    for (enum side side = BEFORE; side < SIDES; side++) {
        series[side] = put_in_batches(&both[side], by_turns, kept);
        g_free(both[side].starts);
        g_free(both[side].weights);
    }
}
