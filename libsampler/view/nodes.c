/* Building a view's tree, and the stages that make one tree from another. */
#include "view/costs.h"
#include "view/view_internals.h"

#include <math.h>

struct node_builder node_builder_start(void)
{
    return (struct node_builder){.nodes = g_array_new(false, false, sizeof(struct view_node))};
}

static bool nodes_equal(const void *row, const void *key)
{
    const struct view_node *a = row, *b = key;
    return a->parent == b->parent && a->frame == b->frame;
}

static uint32_t find_or_claim(struct node_builder *builder, const struct view_node *node)
{
    GArray *nodes = builder->nodes;
    if (node->parent != NO_INDEX) {
        uint32_t *first = &builder->first_child[node->parent];
        if (*first == NO_INDEX)
            *first = nodes->len;
        if (*first == nodes->len ||
            g_array_index(nodes, struct view_node, *first).frame == node->frame)
            return *first;
    }
    return row_index_claim(&builder->index, nodes->data, sizeof *node, node,
                           row_hash(node->parent, node->frame), nodes_equal, nodes->len);
}

uint32_t node_builder_child(struct node_builder *builder, uint32_t parent, uint32_t frame,
                            uint32_t via)
{
    GArray *nodes = builder->nodes;
    struct view_node node = {parent, frame, parent == NO_INDEX ? NO_INDEX : via, 0};
    uint32_t index = find_or_claim(builder, &node);
    if (index < nodes->len)
        return index;
    if (parent != NO_INDEX)
        node.depth = g_array_index(nodes, struct view_node, parent).depth + 1;
    g_array_append_val(nodes, node);
    if (index == builder->capacity) {
        builder->capacity = MAX(64, 2 * builder->capacity);
        builder->first_child = g_renew(uint32_t, builder->first_child, builder->capacity);
    }
    builder->first_child[index] = NO_INDEX;
    return index;
}

static void drop_unused_nodes(struct view *view)
{
    uint32_t count = VIEW_COUNT(view, node), kept = 0;
    g_autofree uint32_t *new_index = index_array_new(count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        new_index[VIEW_AT(view, trace, i)->node] = 0;
    for (uint32_t i = count; i-- > 0;)
        if (new_index[i] != NO_INDEX && VIEW_AT(view, node, i)->parent != NO_INDEX)
            new_index[VIEW_AT(view, node, i)->parent] = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (new_index[i] == NO_INDEX)
            continue;
        struct view_node node = *VIEW_AT(view, node, i);
        if (node.parent != NO_INDEX)
            node.parent = new_index[node.parent];
        *VIEW_AT(view, node, kept) = node;
        new_index[i] = kept++;
    }
    g_array_set_size(view->node_table, kept);
    for (uint32_t i = 0; kept < count && i < VIEW_COUNT(view, trace); i++)
        VIEW_AT(view, trace, i)->node = new_index[VIEW_AT(view, trace, i)->node];
}

void node_builder_finish(struct node_builder *builder, struct view *view,
                         const uint32_t *new_of_old)
{
    row_index_clear(&builder->index);
    g_free(builder->first_child);
    g_array_unref(view->node_table);
    view->node_table = builder->nodes;
    for (uint32_t i = 0; new_of_old && i < VIEW_COUNT(view, trace); i++)
        VIEW_AT(view, trace, i)->node = new_of_old[VIEW_AT(view, trace, i)->node];
    drop_unused_nodes(view);
}

void view_drop_traces(struct view *view, const bool *dropped)
{
    uint32_t kept = 0;
    view->total = (struct amount){0};
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        struct view_trace trace = *VIEW_AT(view, trace, i);
        view->internals->trace_of_source[trace.source] = dropped[i] ? NO_INDEX : kept;
        if (dropped[i])
            continue;
        *VIEW_AT(view, trace, kept++) = trace;
        amount_add(&view->total, trace.amount);
    }
    g_array_set_size(view->trace_table, kept);
    if (VIEW_COUNT(view, node))
        drop_unused_nodes(view);
}

bool view_is_below_floor(const struct view *view, struct amount row, struct amount parent)
{
    const struct view_options *options = view->options;
    if (!options->has_floor)
        return view_percent(view, row) < 1 || row.weight < amount_error(row);
    return row.samples < options->min_count || view_percent(view, row) < options->min_percent ||
           (double)row.samples < options->noise_floor * sqrt((double)parent.samples);
}

void view_trim(struct view *view)
{
    uint32_t max_depth = view->options->max_depth;
    if (!view->options->has_floor && !max_depth)
        return;
    uint32_t omitted = frames_label(view->internals->frames, FRAME_OMITTED, "[trimmed]");
    g_autofree struct amount *totals = totals_of_nodes(view);
    g_autofree uint32_t *new_of_old = g_new(uint32_t, VIEW_COUNT(view, node));
    g_autofree bool *cut = g_new0(bool, VIEW_COUNT(view, node));
    struct node_builder builder = node_builder_start();
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++) {
        const struct view_node *node = VIEW_AT(view, node, i);
        bool is_root = node->parent == NO_INDEX;
        uint32_t parent = is_root ? NO_INDEX : new_of_old[node->parent];
        if (!is_root && cut[node->parent]) {
            cut[i] = true;
            new_of_old[i] = parent;
            continue;
        }
        cut[i] =
            (max_depth && node->depth >= max_depth) ||
            (view->options->has_floor &&
             view_is_below_floor(view, totals[i], is_root ? view->total : totals[node->parent]));
        new_of_old[i] = cut[i] ? node_builder_child(&builder, parent, omitted, NO_INDEX)
                               : node_builder_child(&builder, parent, node->frame, node->via);
    }
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        struct view_trace *trace = VIEW_AT(view, trace, i);
        if (cut[trace->node])
            trace->callee = trace->leaf = NO_INDEX;
    }
    node_builder_finish(&builder, view, new_of_old);
}
