#include "cli/diff/comparison.h"

#include "cli/diff/callers.h"
#include "cli/diff/matching.h"
#include "cli/diff/repeats.h"
#include "view/idle.h"

typedef struct tally tally_pair[SIDES];

/* In wall mode the total includes waiting for a core, which is the machine's doing. */
static double assumed_noise_percent(const struct profile_summary *summary)
{
    if (measure_is_heap(summary->measure)) /* a busy machine allocates no more */
        return 0;
    double running_ns = summary->state_ns[STATE_RUNNING] + summary->state_ns[STATE_RUNNABLE];
    if (summary->clock != SAMPLING_WALL || running_ns <= summary->cpu_ns)
        return ASSUMED_NOISE_PERCENT;
    double starved = 1 - summary->cpu_ns / running_ns;
    /* Threads that wait for a starved one are held up too, but a program may mostly sleep. */
    double reach = MIN(1, running_ns / summary->wall_ns);
    return ASSUMED_NOISE_PERCENT +
           starved * reach * (ASSUMED_WALL_NOISE_PERCENT - ASSUMED_NOISE_PERCENT);
}

static void open_side(struct comparison *comparison, enum side which, const struct profile *profile,
                      const struct view_options *options)
{
    struct compared_side *side = &comparison->sides[which];
    side->options = *options;
    side->view = view_create(profile, &side->options);
    side->sources = view_options_sources(options, profile);
    side->summary = profile_summarize_measure(profile, side->view->measure);
    side->batch_of_run = g_new(uint32_t, PROFILE_COUNT(profile, run) + 1);
}

/* Own time means something else where libraries are folded, so both sides must agree. If only one
 * lacks user frames, folding is what keeps the other readable. */
static void fold_alike(struct comparison *comparison)
{
    if (comparison->sides[BEFORE].view->folded == comparison->sides[AFTER].view->folded)
        return;
    struct compared_side *side =
        &comparison->sides[comparison->sides[BEFORE].view->folded ? AFTER : BEFORE];
    const struct profile *profile = side->view->profile;
    view_destroy(side->view);
    side->options.frames = FRAMES_MINE;
    side->view = view_create(profile, &side->options);
}

static void drop_runs_left_out(const struct compared_side *side)
{
    uint32_t count = VIEW_COUNT(side->view, trace);
    g_autofree bool *dropped = g_new0(bool, count + 1);
    for (uint32_t i = 0; i < count; i++)
        dropped[i] = batch_of_thread(side, view_source(side->view, i)->thread) == NO_INDEX;
    view_drop_traces(side->view, dropped);
}

static void find_both_series(struct comparison *comparison, bool every_run)
{
    const struct compared_side *sides = comparison->sides;
    enum measure measure = comparison_measure(comparison);
    find_series((const struct profile *[]){sides[BEFORE].view->profile, sides[AFTER].view->profile},
                measure, measure == MEASURE_TIME && !every_run, comparison->series,
                (uint32_t *[]){sides[BEFORE].batch_of_run, sides[AFTER].batch_of_run});
    for (enum side side = BEFORE; side < SIDES; side++) {
        comparison->series[side].assumed_percent = assumed_noise_percent(&sides[side].summary);
        if (comparison->series[side].slow_runs)
            drop_runs_left_out(&sides[side]);
    }
}

static uint32_t frame_of(const struct view *view, const struct view_trace *trace)
{
    return VIEW_AT(view, node, trace->node)->frame;
}

static double *own_time_of_frames(const struct view *view)
{
    double *own_ns = g_new0(double, VIEW_COUNT(view, frame) + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        own_ns[frame_of(view, trace)] += trace->amount.weight;
    }
    return own_ns;
}

/* A wait in a pool's function, to which the same library function leads. */
static char *wait_key(const struct compared_side *side, uint32_t frame, uint32_t callee)
{
    return g_strdup_printf("%u %s", side->function_of_frame[frame],
                           callee == NO_INDEX ? "" : VIEW_AT(side->view, frame, callee)->name);
}

static void drop_waits(const struct compared_side *side, GHashTable *waits)
{
    struct view *view = side->view;
    g_autofree bool *dropped = g_new0(bool, VIEW_COUNT(view, trace) + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        if (!state_is_blocked(view_source(view, i)->state))
            continue;
        g_autofree char *key = wait_key(side, frame_of(view, trace), trace->callee);
        dropped[i] = g_hash_table_contains(waits, key);
    }
    view_drop_traces(view, dropped);
}

/* More idle threads are no regression. A pool may idle on one side and be only half busy on the
 * other, so a wait that is idle on either is left out of both. */
static void set_idle_aside(struct comparison *comparison)
{
    g_autoptr(GHashTable) waits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (enum side which = BEFORE; which < SIDES; which++) {
        const struct compared_side *side = &comparison->sides[which];
        g_autoptr(GArray) pools = view_set_idle_aside(side->view);
        for (uint32_t i = 0; i < pools->len; i++) {
            const struct idle_pool *pool = &g_array_index(pools, struct idle_pool, i);
            g_hash_table_add(waits, wait_key(side, pool->frame, pool->callee));
        }
    }
    comparison->idle_left_out = g_hash_table_size(waits) > 0;
    for (enum side which = BEFORE; comparison->idle_left_out && which < SIDES; which++)
        drop_waits(&comparison->sides[which], waits);
}

void comparison_tally(const struct comparison *comparison, enum side side, uint32_t index,
                      struct tally *tally)
{
    const struct view_trace *trace = VIEW_AT(comparison->sides[side].view, trace, index);
    const struct profile *profile = comparison->sides[side].view->profile;
    uint32_t thread = PROFILE_AT(profile, trace, trace->source)->thread;
    tally->batch_ns[batch_of_thread(&comparison->sides[side], thread)] += trace->amount.weight;
    tally->variance += trace->amount.variance;
}

/* One change for each of `count` rows. */
static struct change *judge_rows(const struct comparison *comparison, uint32_t count,
                                 const uint32_t *before_rows, const uint32_t *after_rows)
{
    g_autofree tally_pair *tallies = g_new0(tally_pair, count + 1);
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct view *view = comparison->sides[side].view;
        const uint32_t *rows = side == BEFORE ? before_rows : after_rows;
        for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
            const struct view_trace *trace = VIEW_AT(view, trace, i);
            comparison_tally(comparison, side, i, &tallies[rows[frame_of(view, trace)]][side]);
        }
    }
    uint32_t candidates = 0;
    for (uint32_t row = 0; row < count; row++)
        candidates += is_candidate(comparison->series, tallies[row]);
    struct change *changes = g_new(struct change, count + 1);
    for (uint32_t row = 0; row < count; row++)
        changes[row] = judge_change(comparison->series, tallies[row], candidates);
    return changes;
}

static void judge_functions_and_lines(struct comparison *comparison)
{
    const struct compared_side *sides = comparison->sides;
    g_autofree struct change *functions =
        judge_rows(comparison, COMPARED_COUNT(comparison, function),
                   sides[BEFORE].function_of_frame, sides[AFTER].function_of_frame);
    for (uint32_t i = 0; i < COMPARED_COUNT(comparison, function); i++)
        COMPARED_AT(comparison, function, i)->own = functions[i];

    g_autofree struct change *lines =
        judge_rows(comparison, COMPARED_COUNT(comparison, line), sides[BEFORE].line_of_frame,
                   sides[AFTER].line_of_frame);
    for (uint32_t i = 0; i < COMPARED_COUNT(comparison, line); i++)
        COMPARED_AT(comparison, line, i)->own = lines[i];
}

static void judge_totals(struct comparison *comparison)
{
    tally_pair total = {0}, states[THREAD_STATES] = {0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct view *view = comparison->sides[side].view;
        for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
            comparison_tally(comparison, side, i, &states[view_source(view, i)->state][side]);
        for (int state = 0; state < THREAD_STATES; state++)
            tally_add(&total[side], &states[state][side]);
    }
    comparison->total = judge_change(comparison->series, total, 1);
    for (int state = 0; state < THREAD_STATES; state++)
        comparison->states[state] = judge_change(comparison->series, states[state], THREAD_STATES);
}

/* The time that one run's threads waited for a core. */
static double queued_ns_of(const struct comparison *comparison, enum side side)
{
    const struct profile_summary *summary = &comparison->sides[side].summary;
    return (double)MAX(summary->queued_ns, summary->state_ns[STATE_RUNNABLE]) /
           comparison->series[side].runs;
}

/* Runs that overlap, as ranks do, are scaled down to the time that they cover together. */
static void judge_wall_time(struct comparison *comparison)
{
    tally_pair tallies = {0};
    struct series exact[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct compared_side *at = &comparison->sides[side];
        const struct profile *profile = at->view->profile;
        double sum_ns = 0;
        for (uint32_t run = 0; run < PROFILE_COUNT(profile, run); run++)
            sum_ns += PROFILE_AT(profile, run, run)->wall_ns;
        for (uint32_t run = 0; sum_ns > 0 && run < PROFILE_COUNT(profile, run); run++)
            if (at->batch_of_run[run] != NO_INDEX)
                tallies[side].batch_ns[at->batch_of_run[run]] +=
                    PROFILE_AT(profile, run, run)->wall_ns * (at->summary.wall_ns / sum_ns);
        exact[side] = comparison->series[side];
        exact[side].sample_ns = 0;
        exact[side].assumed_percent = ASSUMED_WALL_NOISE_PERCENT;
    }
    struct change *wall = &comparison->wall;
    *wall = judge_change(exact, tallies, 1);
    /* There is no bound to how long a busy machine keeps a program from its cores. */
    double more_queued_ns = queued_ns_of(comparison, AFTER) - queued_ns_of(comparison, BEFORE);
    if (!exact->by_turns && wall->verdict != VERDICT_NOISE &&
        more_queued_ns / change_ns(wall) > 0.5)
        suspect_drift(exact, wall);
}

/* Drift would slow a function alike for all its callers. */
static void explain_functions(struct comparison *comparison)
{
    for (uint32_t i = 0; i < COMPARED_COUNT(comparison, function); i++) {
        struct compared_function *function = COMPARED_AT(comparison, function, i);
        if (!function->own.may_be_drift)
            continue;
        g_autoptr(GArray) calls = find_culprit_calls(comparison, function, false);
        if (calls->len && !g_array_index(calls, struct culprit_call, 0).own.may_be_drift)
            rule_out_drift(&function->own);
    }
}

/* A total has not drifted if most of its change is in functions that have not. */
static void explain_totals(struct comparison *comparison)
{
    double explained_ns = 0;
    for (uint32_t i = 0; i < COMPARED_COUNT(comparison, function); i++) {
        const struct change *own = &COMPARED_AT(comparison, function, i)->own;
        explained_ns += own->verdict != VERDICT_NOISE && !own->may_be_drift ? change_ns(own) : 0;
    }
    struct change *totals[THREAD_STATES + 2] = {&comparison->total, &comparison->wall};
    for (int state = 0; state < THREAD_STATES; state++)
        totals[state + 2] = &comparison->states[state];
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        if (totals[i]->may_be_drift && explained_ns / change_ns(totals[i]) > 0.5)
            rule_out_drift(totals[i]);
}

struct comparison *comparison_create(const struct profile *before, const struct profile *after,
                                     const struct view_options *options)
{
    struct comparison *comparison = g_new0(struct comparison, 1);
    comparison->function_table = g_array_new(false, false, sizeof(struct compared_function));
    comparison->line_table = g_array_new(false, false, sizeof(struct compared_line));
    comparison->strings = g_string_chunk_new(4096);
    open_side(comparison, BEFORE, before, options);
    open_side(comparison, AFTER, after, options);
    fold_alike(comparison);
    find_both_series(comparison, options->keep_slow_runs);

    g_autofree double *before_ns = own_time_of_frames(comparison->sides[BEFORE].view);
    g_autofree double *after_ns = own_time_of_frames(comparison->sides[AFTER].view);
    match_functions(comparison, (double *[]){before_ns, after_ns});
    match_lines(comparison, (double *[]){before_ns, after_ns});
    set_idle_aside(comparison);

    judge_totals(comparison);
    judge_wall_time(comparison);
    judge_functions_and_lines(comparison);
    explain_functions(comparison);
    explain_totals(comparison);
    return comparison;
}

void comparison_destroy(struct comparison *comparison)
{
    for (enum side which = BEFORE; which < SIDES; which++) {
        struct compared_side *side = &comparison->sides[which];
        view_destroy(side->view);
        sources_destroy(side->sources);
        g_free(side->batch_of_run);
        g_free(side->function_of_frame);
        g_free(side->line_of_frame);
    }
    g_array_unref(comparison->function_table);
    g_array_unref(comparison->line_table);
    g_string_chunk_free(comparison->strings);
    g_free(comparison);
}

static int compare_functions(const void *left, const void *right)
{
    const struct compared_function *a = *(void *const *)left, *b = *(void *const *)right;
    return change_order(&a->own, &b->own);
}

GPtrArray *comparison_ranked_functions(const struct comparison *comparison)
{
    GPtrArray *ranked = g_ptr_array_new();
    for (uint32_t i = 0; i < COMPARED_COUNT(comparison, function); i++) {
        struct compared_function *function = COMPARED_AT(comparison, function, i);
        if (function->own.ns[BEFORE] > 0 || function->own.ns[AFTER] > 0)
            g_ptr_array_add(ranked, function);
    }
    g_ptr_array_sort(ranked, compare_functions);
    return ranked;
}
