#include "view/costs.h"

#include "view/walk.h"

static void add_own(struct cost *cost, const struct view_trace *trace)
{
    amount_add(trace->callee == NO_INDEX ? &cost->self : &cost->folded, trace->amount);
}

struct amount *totals_of_nodes(const struct view *view)
{
    struct amount *totals = g_new0(struct amount, VIEW_COUNT(view, node));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        amount_add(&totals[VIEW_AT(view, trace, i)->node], VIEW_AT(view, trace, i)->amount);
    for (uint32_t node = VIEW_COUNT(view, node); node-- > 0;)
        if (VIEW_AT(view, node, node)->parent != NO_INDEX)
            amount_add(&totals[VIEW_AT(view, node, node)->parent], totals[node]);
    return totals;
}

struct cost *costs_of_nodes(const struct view *view)
{
    g_autofree struct amount *totals = totals_of_nodes(view);
    struct cost *costs = g_new0(struct cost, VIEW_COUNT(view, node));
    for (uint32_t node = 0; node < VIEW_COUNT(view, node); node++)
        costs[node].total = totals[node];
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        add_own(&costs[VIEW_AT(view, trace, i)->node], VIEW_AT(view, trace, i));
    return costs;
}

uint32_t *keys_of_nodes(const struct view *view, const uint32_t *key_of_frame)
{
    uint32_t *keys = index_array_new(VIEW_COUNT(view, node));
    for (uint32_t node = 0; node < VIEW_COUNT(view, node); node++) {
        uint32_t frame = VIEW_AT(view, node, node)->frame;
        keys[node] = key_of_frame ? key_of_frame[frame] : frame;
    }
    return keys;
}

struct cost *costs_by_node_key(const struct view *view, const uint32_t *key_of_node,
                               uint32_t key_count)
{
    struct cost *costs = g_new0(struct cost, key_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        uint32_t key = key_of_node[VIEW_AT(view, trace, i)->node];
        if (key != NO_INDEX)
            add_own(&costs[key], VIEW_AT(view, trace, i));
    }
    g_autofree struct amount *totals = totals_of_nodes(view);
    g_autofree uint32_t *times_open = g_new0(uint32_t, key_count);
    g_auto(view_walk) walk = view_walk_start(view);
    while (view_walk_next(&walk)) {
        uint32_t key = key_of_node[walk.node];
        if (key == NO_INDEX)
            continue;
        if (!walk.entering)
            times_open[key]--;
        else if (times_open[key]++ == 0)
            amount_add(&costs[key].total, totals[walk.node]);
    }
    return costs;
}

struct cost *costs_by_key(const struct view *view, const uint32_t *key_of_frame, uint32_t key_count)
{
    g_autofree uint32_t *key_of_node = keys_of_nodes(view, key_of_frame);
    return costs_by_node_key(view, key_of_node, key_count);
}
