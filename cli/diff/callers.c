#include "cli/diff/callers.h"

#include <math.h>

enum { MOST_CALLERS_CLIMBED = 32, LEAST_PART_PERCENT = 25 };

/* A trace that ends in the function, on its way up to the root. */
struct climber {
    enum side side;
    uint32_t trace, node;
};

/* The climbers that have come to one caller. */
struct group {
    uint32_t function;
    GArray *climbers;
    struct tally tallies[SIDES];
    struct change own;
};

struct search {
    const struct comparison *comparison;
    double change_ns; /* the function's */
    const char *arrow;
    GArray *found;
};

static const struct view_node *node_of(const struct search *search, const struct climber *climber)
{
    return VIEW_AT(search->comparison->sides[climber->side].view, node, climber->node);
}

static uint32_t function_of(const struct search *search, const struct climber *climber)
{
    const struct compared_side *side = &search->comparison->sides[climber->side];
    return side->function_of_frame[node_of(search, climber)->frame];
}

static struct group *group_create(uint32_t function)
{
    struct group *group = g_new0(struct group, 1);
    group->function = function;
    group->climbers = g_array_new(false, false, sizeof(struct climber));
    return group;
}

static void group_free(void *data)
{
    struct group *group = data;
    g_array_unref(group->climbers);
    g_free(group);
}

static void group_add(const struct search *search, struct group *group, struct climber climber)
{
    g_array_append_val(group->climbers, climber);
    comparison_tally(search->comparison, climber.side, climber.trace,
                     &group->tallies[climber.side]);
}

/* A function's calls of itself are passed over. */
static GPtrArray *split_by_caller(const struct search *search, const struct group *callee)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < callee->climbers->len; i++) {
        struct climber climber = g_array_index(callee->climbers, struct climber, i);
        while (climber.node != NO_INDEX && function_of(search, &climber) == callee->function)
            climber.node = node_of(search, &climber)->parent;
        if (climber.node == NO_INDEX)
            continue;
        uint32_t function = function_of(search, &climber);
        struct group *group = g_hash_table_lookup(by_function, GUINT_TO_POINTER(function));
        if (!group) {
            g_ptr_array_add(groups, group = group_create(function));
            g_hash_table_insert(by_function, GUINT_TO_POINTER(function), group);
        }
        group_add(search, group, climber);
    }
    return groups;
}

/* Whether the other callers' time changed far less than it would have at this caller's rate. */
static bool stands_out(const struct search *search, const struct group *caller,
                       const struct group *callee)
{
    struct tally others[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        others[side] = callee->tallies[side];
        tally_subtract(&others[side], &caller->tallies[side]);
    }
    struct change rest = judge_change(search->comparison->series, others, 1);
    double direction = copysign(1, search->change_ns);
    if (rest.ns[BEFORE] < 0.05 * callee->own.ns[BEFORE] || rest.ns[BEFORE] < 1)
        return false;
    double at_its_rate = fabs(change_ns(&caller->own)) / caller->own.ns[BEFORE] * rest.ns[BEFORE];
    double actual = direction * change_ns(&rest);
    return actual < at_its_rate / 2 && actual + rest.noise_ns / 2 < at_its_rate;
}

/* The call site is the one with the most time, on the side that has more. */
static void add_found(const struct search *search, const struct group *group, const char *path)
{
    struct culprit_call call = {g_strdup(path), search->change_ns > 0 ? AFTER : BEFORE, NO_INDEX,
                                group->own};
    const struct view *view = search->comparison->sides[call.side].view;
    g_autofree uint64_t *weights = g_new0(uint64_t, VIEW_COUNT(view, frame));
    for (guint i = 0; i < group->climbers->len; i++) {
        const struct climber *climber = &g_array_index(group->climbers, struct climber, i);
        if (climber->side != call.side)
            continue;
        uint32_t frame = node_of(search, climber)->frame;
        weights[frame] += VIEW_AT(view, trace, climber->trace)->amount.weight;
        if (call.frame == NO_INDEX || weights[frame] > weights[call.frame])
            call.frame = frame;
    }
    g_array_append_val(search->found, call);
}

/* Returns whether anything was found above `callee`. A path ends at the last caller that tells the
 * changed calls from the others. */
static bool climb(const struct search *search, const struct group *callee, const char *path,
                  unsigned depth)
{
    g_autoptr(GPtrArray) callers = split_by_caller(search, callee);
    bool found = false;
    for (guint i = 0; i < callers->len && depth < MOST_CALLERS_CLIMBED; i++) {
        struct group *caller = callers->pdata[i];
        caller->own = judge_change(search->comparison->series, caller->tallies, 1);
        if (caller->own.verdict == VERDICT_NOISE ||
            100 * change_ns(&caller->own) / search->change_ns < LEAST_PART_PERCENT)
            continue;
        g_autofree char *longer =
            g_strconcat(path, *path ? search->arrow : "",
                        COMPARED_AT(search->comparison, function, caller->function)->name, NULL);
        if (climb(search, caller, longer, depth + 1)) {
            found = true;
        } else if (stands_out(search, caller, callee)) {
            add_found(search, caller, longer);
            found = true;
        }
    }
    return found;
}

static void call_clear(void *call)
{
    g_free(((struct culprit_call *)call)->path);
}

static int compare_calls(const void *left, const void *right)
{
    return change_order(&((const struct culprit_call *)left)->own,
                        &((const struct culprit_call *)right)->own);
}

GArray *find_culprit_calls(const struct comparison *comparison,
                           const struct compared_function *function, bool utf8)
{
    struct search search = {comparison, change_ns(&function->own), utf8 ? " ← " : " <- ",
                            g_array_new(false, false, sizeof(struct culprit_call))};
    g_array_set_clear_func(search.found, call_clear);
    if (function->own.verdict == VERDICT_NOISE && !function->own.may_be_drift)
        return search.found;
    struct group *all = group_create(function - COMPARED_AT(comparison, function, 0));
    all->own = function->own;
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct view *view = comparison->sides[side].view;
        for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
            struct climber climber = {side, i, VIEW_AT(view, trace, i)->node};
            if (function_of(&search, &climber) == all->function)
                group_add(&search, all, climber);
        }
    }
    climb(&search, all, "", 0);
    group_free(all);
    g_array_sort(search.found, compare_calls);
    return search.found;
}
