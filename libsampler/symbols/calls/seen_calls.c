#include "symbols/calls/seen_calls.h"

#include "profile/row_index.h"

static bool pairs_equal(const void *row, const void *key)
{
    const struct call_pair *a = row, *b = key;
    return a->caller == b->caller && a->callee == b->callee;
}

static bool is_as_recorded(const struct profile *profile, uint32_t index)
{
    const struct profile_location *location = PROFILE_AT(profile, location, index);
    return !location->tail_call && !location->called_as;
}

static void add_shares(struct seen_calls *calls, const struct profile *profile)
{
    g_autofree float *samples = g_new0(float, PROFILE_COUNT(profile, node));
    double total = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        samples[trace->node] += (float)trace->samples;
        total += (double)trace->samples;
    }
    for (uint32_t i = PROFILE_COUNT(profile, node); total > 0 && i-- > 0;) {
        uint32_t parent = PROFILE_AT(profile, node, i)->parent, pair = calls->pair_of_node[i];
        if (parent != NO_INDEX)
            samples[parent] += samples[i];
        if (pair != NO_INDEX)
            g_array_index(calls->pairs, struct call_pair, pair).share += samples[i] / total;
    }
}

struct seen_calls seen_calls_of(const struct profile *profile)
{
    struct seen_calls calls = {g_array_new(false, false, sizeof(struct call_pair)),
                               g_new(uint32_t, PROFILE_COUNT(profile, node))};
    struct row_index index = {0};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, node); i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        calls.pair_of_node[i] = NO_INDEX;
        if (node->parent == NO_INDEX)
            continue;
        struct call_pair pair = {PROFILE_AT(profile, node, node->parent)->location, node->location,
                                 0};
        if (!is_as_recorded(profile, pair.caller) || !is_as_recorded(profile, pair.callee))
            continue;
        calls.pair_of_node[i] =
            row_index_claim(&index, calls.pairs->data, sizeof pair, &pair,
                            row_hash(pair.caller, pair.callee), pairs_equal, calls.pairs->len);
        if (calls.pair_of_node[i] == calls.pairs->len)
            g_array_append_val(calls.pairs, pair);
    }
    row_index_clear(&index);
    add_shares(&calls, profile);
    return calls;
}

void seen_calls_clear(struct seen_calls *calls)
{
    g_clear_pointer(&calls->pairs, g_array_unref);
    g_clear_pointer(&calls->pair_of_node, g_free);
}
