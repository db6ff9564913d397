/* The inverted tree: the lines that were running, and below each its callers. Inverting every stack
 * whole would take nodes times depth, so only the part above the floors is grown. */
#include "report/outline.h"
#include "view/numbering.h"

/* Time whose stacks have been followed up as far as one of the view's nodes. */
struct climber {
    uint32_t node;
    uint32_t next; /* in the list of its inverted node */
    struct amount amount;
};

/* The last climber that got to a node. All zero is none. */
struct arrival {
    uint32_t inverted_after; /* its inverted node, plus one */
    uint32_t climber;
};

struct inversion {
    const struct view *view;
    GArray *nodes, *totals, *first_climbers; /* of the inverted tree */
    GArray *climbers;
    uint32_t free_climber;
    uint32_t *latest_of_frame; /* the last inverted node that was made for each frame */
    struct arrival *arrivals;  /* for each of the view's nodes */
};

#define CLIMBER_AT(inversion, index) (&g_array_index((inversion)->climbers, struct climber, index))

static uint32_t add_node(struct inversion *inversion, uint32_t parent, uint32_t frame)
{
    struct view_node node = {parent, frame, NO_INDEX, 0};
    if (parent != NO_INDEX)
        node.depth = g_array_index(inversion->nodes, struct view_node, parent).depth + 1;
    uint32_t none = NO_INDEX;
    g_array_append_val(inversion->nodes, node);
    g_array_append_val(inversion->first_climbers, none);
    g_array_set_size(inversion->totals, inversion->nodes->len);
    return inversion->nodes->len - 1;
}

/* Climbers that meet go on as one. */
static void arrive(struct inversion *inversion, uint32_t inverted, uint32_t node,
                   struct amount amount)
{
    amount_add(&g_array_index(inversion->totals, struct amount, inverted), amount);
    struct arrival *arrival = &inversion->arrivals[node];
    if (arrival->inverted_after == inverted + 1) {
        amount_add(&CLIMBER_AT(inversion, arrival->climber)->amount, amount);
        return;
    }
    uint32_t climber = inversion->free_climber;
    if (climber == NO_INDEX) {
        climber = inversion->climbers->len;
        g_array_set_size(inversion->climbers, climber + 1);
    } else {
        inversion->free_climber = CLIMBER_AT(inversion, climber)->next;
    }
    uint32_t *first = &g_array_index(inversion->first_climbers, uint32_t, inverted);
    *CLIMBER_AT(inversion, climber) = (struct climber){node, *first, amount};
    *first = climber;
    *arrival = (struct arrival){inverted + 1, climber};
}

/* Makes the roots, under their groups with --by. Returns the root of each of the view's nodes that
 * has time of its own. */
static uint32_t *plant_roots(struct inversion *inversion)
{
    const struct view *view = inversion->view;
    g_autofree uint32_t *groups = groups_of_nodes(view);
    uint32_t *root_of_node = index_array_new(VIEW_COUNT(view, node));
    g_auto(numbering) roots = {0};
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t frame = VIEW_AT(view, node, trace->node)->frame, parent = NO_INDEX;
        if (groups[trace->node] != NO_INDEX) {
            parent = number_of(&roots, key_of_pair(NO_INDEX, groups[trace->node]));
            if (parent == inversion->nodes->len)
                add_node(inversion, NO_INDEX, groups[trace->node]);
            amount_add(&g_array_index(inversion->totals, struct amount, parent), trace->amount);
        }
        uint32_t root = number_of(&roots, key_of_pair(parent, frame));
        if (root == inversion->nodes->len)
            add_node(inversion, parent, frame);
        root_of_node[trace->node] = root;
        arrive(inversion, root, trace->node, trace->amount);
    }
    return root_of_node;
}

static void grow(struct inversion *inversion, uint32_t inverted)
{
    const struct view *view = inversion->view;
    uint32_t next = g_array_index(inversion->first_climbers, uint32_t, inverted);
    while (next != NO_INDEX) {
        struct climber climber = *CLIMBER_AT(inversion, next);
        CLIMBER_AT(inversion, next)->next = inversion->free_climber;
        inversion->free_climber = next;
        next = climber.next;

        uint32_t caller = VIEW_AT(view, node, climber.node)->parent;
        uint32_t frame = caller == NO_INDEX ? NO_INDEX : VIEW_AT(view, node, caller)->frame;
        if (frame == NO_INDEX || VIEW_AT(view, frame, frame)->kind == FRAME_GROUP)
            continue;
        uint32_t *child = &inversion->latest_of_frame[frame];
        if (*child == NO_INDEX ||
            g_array_index(inversion->nodes, struct view_node, *child).parent != inverted)
            *child = add_node(inversion, inverted, frame);
        arrive(inversion, *child, caller, climber.amount);
    }
}

static struct tree tree_so_far(const struct inversion *inversion)
{
    return (struct tree){(struct view_node *)inversion->nodes->data,
                         (struct amount *)inversion->totals->data, inversion->nodes->len};
}

/* Own time, its reasons and its spread belong to the roots. */
static GArray *rows_of(const struct inversion *inversion, uint32_t *root_of_node)
{
    const struct view *view = inversion->view;
    struct tree tree = tree_so_far(inversion);
    struct placement placement;
    GArray *rows = outline_rows(view, &tree, &placement);
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++)
        if (root_of_node[i] != NO_INDEX)
            root_of_node[i] = placement.row_of_node[root_of_node[i]];
    rows_explain(rows, view, root_of_node);
    rows_spread(rows, view, root_of_node);
    g_free(placement.row_of_node);
    g_free(placement.own_row);
    return rows;
}

GArray *inverted_rows(const struct view *view)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct view_node));
    g_autoptr(GArray) totals = g_array_new(false, true, sizeof(struct amount));
    g_autoptr(GArray) first_climbers = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) climbers = g_array_new(false, false, sizeof(struct climber));
    g_autofree uint32_t *latest_of_frame = index_array_new(VIEW_COUNT(view, frame));
    g_autofree struct arrival *arrivals = g_new0(struct arrival, VIEW_COUNT(view, node));
    struct inversion inversion = {view,     nodes,    totals,          first_climbers,
                                  climbers, NO_INDEX, latest_of_frame, arrivals};
    g_autofree uint32_t *root_of_node = plant_roots(&inversion);
    for (uint32_t i = 0; i < nodes->len; i++) {
        struct tree tree = tree_so_far(&inversion);
        if (tree_may_show(view, &tree, i))
            grow(&inversion, i);
    }
    return rows_of(&inversion, root_of_node);
}
