#include "cli/page/verdicts.h"

#include "cli/diff/wording.h"
#include "cli/page/column.h"
#include "view/numbering.h"

/* Equal paths of functions, from either side, are one call. Call 0 is the root. */
struct call {
    uint32_t parent, function, depth;
    bool folded, has_own;
    struct tally own[SIDES];
};

struct verdicts {
    const struct comparison *comparison;
    numbering numbers;
    GArray *calls;
    GArray *call_of_node, *open; /* of uint32_t; `open` has the latest call at each depth */
};

/* A branch while its level is being judged. */
struct branch {
    uint32_t hash;
    struct tally tallies[SIDES];
};

#define CALL_AT(verdicts, index) (&g_array_index((verdicts)->calls, struct call, index))

const char *page_verdict(const struct change *change)
{
    return change->verdict == VERDICT_NOISE && change->may_be_drift ? "unsure"
                                                                    : verdict_word(change->verdict);
}

struct verdicts *verdicts_create(const struct comparison *comparison)
{
    struct verdicts *verdicts = g_new0(struct verdicts, 1);
    verdicts->comparison = comparison;
    verdicts->calls = g_array_set_size(g_array_new(false, true, sizeof(struct call)), 1);
    verdicts->call_of_node = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
    verdicts->open = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
    return verdicts;
}

void verdicts_destroy(struct verdicts *verdicts)
{
    numbering_clear(&verdicts->numbers);
    g_array_unref(verdicts->calls);
    g_array_unref(verdicts->call_of_node);
    g_array_unref(verdicts->open);
    g_free(verdicts);
}

void verdicts_add_node(struct verdicts *verdicts, uint32_t depth, uint32_t function, bool folded)
{
    uint32_t parent = g_array_index(verdicts->open, uint32_t, depth);
    uint32_t number = 1 + number_of(&verdicts->numbers, key_of_pair(parent, function));
    if (number == verdicts->calls->len) {
        struct call call = {
            .parent = parent, .function = function, .depth = depth + 1, .folded = folded};
        g_array_append_val(verdicts->calls, call);
    }
    g_array_append_val(verdicts->call_of_node, number);
    g_array_set_size(verdicts->open, depth + 1);
    g_array_append_val(verdicts->open, number);
}

void verdicts_add_trace(struct verdicts *verdicts, enum side side, uint32_t trace, uint32_t node)
{
    struct call *call = CALL_AT(verdicts, g_array_index(verdicts->call_of_node, uint32_t, node));
    comparison_tally(verdicts->comparison, side, trace, &call->own[side]);
    call->has_own = true;
}

static uint32_t hash_below(uint32_t hash, uint32_t function)
{
    uint32_t mixed = (hash ^ (function + 1)) * 0x9e3779b1U;
    return mixed ^ mixed >> 15;
}

static void add_tallies(struct tally sums[SIDES], const struct tally more[SIDES])
{
    for (enum side side = BEFORE; side < SIDES; side++)
        tally_add(&sums[side], &more[side]);
}

static void add_change(struct column *changed, uint32_t hash, struct change change)
{
    if (change.verdict != VERDICT_NOISE || change.may_be_drift)
        column_add(changed, 2 * (uint64_t)hash + (change.verdict == VERDICT_NOISE));
}

static void add_if_changed(struct column *changed, const struct series *series,
                           const struct branch *branch, uint32_t candidates)
{
    if (is_candidate(series, branch->tallies))
        add_change(changed, branch->hash, judge_change(series, branch->tallies, candidates));
}

/* The more branches are judged, the larger is the largest change that chance gives. Each is judged
 * among all those that are no deeper. */
static void judge_calls(struct column *changed, const struct verdicts *verdicts)
{
    const struct series *series = verdicts->comparison->series;
    uint32_t count = verdicts->calls->len;
    g_autofree struct branch *branches = g_new0(struct branch, count);
    g_autofree uint32_t *candidates = g_new0(uint32_t, count); /* by depth */
    for (uint32_t i = count; i-- > 1;) {
        const struct call *call = CALL_AT(verdicts, i);
        add_tallies(branches[i].tallies, call->own);
        add_tallies(branches[call->parent].tallies, branches[i].tallies);
        candidates[call->depth] += is_candidate(series, branches[i].tallies);
    }
    for (uint32_t depth = 1; depth < count; depth++)
        candidates[depth] += candidates[depth - 1];
    for (uint32_t i = 1; i < count; i++) {
        const struct call *call = CALL_AT(verdicts, i);
        branches[i].hash = hash_below(branches[call->parent].hash, call->function);
        add_if_changed(changed, series, &branches[i], candidates[call->depth]);
    }
}

/* The samples that end at one call, on their way up to the root. */
struct climber {
    uint32_t source, reached;
    uint32_t hash, branch; /* of the inverted branch that they are in */
};

/* Moves each climber into the branch of the call that it has reached. The caller frees them. */
static GArray *gather_branches(GArray *climbers, const struct verdicts *verdicts)
{
    g_auto(numbering) numbers = {0};
    GArray *branches = g_array_new(false, true, sizeof(struct branch));
    for (guint i = 0; i < climbers->len; i++) {
        struct climber *climber = &g_array_index(climbers, struct climber, i);
        const struct call *call = CALL_AT(verdicts, climber->reached);
        climber->hash = hash_below(climber->hash, call->function);
        climber->branch = number_of(&numbers, key_of_pair(climber->branch, call->function));
        climber->reached = call->parent;
        g_array_set_size(branches, numbers.count);
        struct branch *branch = &g_array_index(branches, struct branch, climber->branch);
        branch->hash = climber->hash;
        add_tallies(branch->tallies, CALL_AT(verdicts, climber->source)->own);
    }
    return branches;
}

static GArray *first_climbers(const struct verdicts *verdicts)
{
    GArray *climbers = g_array_new(false, false, sizeof(struct climber));
    for (uint32_t i = 1; i < verdicts->calls->len; i++) {
        struct climber climber = {.source = i, .reached = i};
        while (CALL_AT(verdicts, climber.reached)->folded)
            climber.reached = CALL_AT(verdicts, climber.reached)->parent;
        if (CALL_AT(verdicts, i)->has_own)
            g_array_append_val(climbers, climber);
    }
    return climbers;
}

/* The whole inverted tree would be far larger than the stacks, so this goes level by level, and
 * only below branches that have samples enough for a verdict. */
static void judge_callers(struct column *changed, const struct verdicts *verdicts)
{
    const struct series *series = verdicts->comparison->series;
    g_autoptr(GArray) climbers = first_climbers(verdicts);
    for (uint32_t candidates = 0; climbers->len;) {
        g_autoptr(GArray) level = gather_branches(climbers, verdicts);
        const struct branch *branches = (const struct branch *)level->data;
        for (guint i = 0; i < level->len; i++)
            candidates += is_candidate(series, branches[i].tallies);
        for (guint i = 0; i < level->len; i++)
            add_if_changed(changed, series, &branches[i], candidates);
        guint kept = 0;
        for (guint i = 0; i < climbers->len; i++) {
            struct climber climber = g_array_index(climbers, struct climber, i);
            if (climber.reached && is_candidate(series, branches[climber.branch].tallies))
                g_array_index(climbers, struct climber, kept++) = climber;
        }
        g_array_set_size(climbers, kept);
    }
}

void verdicts_put(json_stream *json, const struct verdicts *verdicts)
{
    struct column calls = {0}, callers = {0};
    add_change(&calls, 0, verdicts->comparison->total);
    add_change(&callers, 0, verdicts->comparison->total);
    judge_calls(&calls, verdicts);
    judge_callers(&callers, verdicts);
    column_put(json, "changed", &calls);
    column_put(json, "changedInverted", &callers);
}
