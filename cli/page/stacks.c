#include "cli/page/stacks.h"

#include "cli/page/column.h"
#include "cli/page/locks.h"
#include "cli/page/verdicts.h"
#include "view/idle.h"
#include "view/numbering.h"
#include "view/walk.h"

/* The page's tree is the view's in depth-first order, with nodes added for what was folded: below
 * a line, the library function that it called, and then the one where that time went. Node 0 is the
 * root, which is not written. */
struct tree {
    struct page_frames *frames;
    struct verdicts *verdicts; /* NULL outside a comparison */
    struct column depths, frame_numbers, node_of_trace;
};

/* One way in which traces end below a node of the view. */
struct ending {
    uint32_t callee, leaf; /* the page's frames, or NO_INDEX */
    uint32_t next;         /* of the same node */
    uint32_t node;         /* the page's */
};

struct endings {
    GArray *all;
    uint32_t *first_of_node;
    uint32_t *of_source; /* for each of the profile's traces; NO_INDEX if it is not selected */
};

static uint32_t add_node(struct tree *tree, uint32_t depth, uint32_t frame, bool folded)
{
    if (tree->verdicts)
        verdicts_add_node(tree->verdicts, depth, page_function_of(tree->frames, frame), folded);
    column_add(&tree->depths, depth);
    column_add(&tree->frame_numbers, frame);
    return tree->depths.count;
}

static void gather_endings(struct endings *endings, struct page_frames *frames,
                           const struct view *view, unsigned side)
{
    g_auto(numbering) numbers = {0};
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        struct ending ending = {NO_INDEX, NO_INDEX, endings->first_of_node[trace->node], 0};
        if (trace->callee != NO_INDEX) {
            ending.callee = page_folded_frame(frames, side, trace->callee);
            ending.leaf = page_folded_frame(frames, side, trace->leaf);
        }
        struct key key = key_of_pair(ending.callee, ending.leaf);
        key.first = GUINT_TO_POINTER(trace->node);
        uint32_t number = endings->of_source[trace->source] = number_of(&numbers, key);
        if (number == endings->all->len) {
            g_array_append_val(endings->all, ending);
            endings->first_of_node[trace->node] = number;
        }
    }
}

static void add_endings(struct tree *tree, GArray *endings, uint32_t first, uint32_t node,
                        uint32_t depth)
{
    for (uint32_t at = first; at != NO_INDEX;) {
        struct ending *ending = &g_array_index(endings, struct ending, at);
        ending->node = node;
        if (ending->callee != NO_INDEX)
            ending->node = add_node(tree, depth, ending->callee, true);
        if (ending->leaf != ending->callee)
            ending->node = add_node(tree, depth + 1, ending->leaf, true);
        at = ending->next;
    }
}

static void add_side(struct tree *tree, const struct view *view, unsigned side)
{
    uint32_t source_count = PROFILE_COUNT(view->profile, trace);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct ending));
    g_autofree uint32_t *first_of_node = index_array_new(VIEW_COUNT(view, node));
    g_autofree uint32_t *of_source = index_array_new(source_count);
    gather_endings(&(struct endings){all, first_of_node, of_source}, tree->frames, view, side);

    g_auto(view_walk) walk = view_walk_start(view);
    while (view_walk_next(&walk)) {
        if (!walk.entering)
            continue;
        const struct view_node *node = VIEW_AT(view, node, walk.node);
        uint32_t added =
            add_node(tree, node->depth, page_frame(tree->frames, side, node->frame), false);
        add_endings(tree, all, first_of_node[walk.node], added, node->depth + 1);
    }
    for (uint32_t i = 0; i < source_count; i++)
        column_add(&tree->node_of_trace,
                   of_source[i] == NO_INDEX ? 0
                                            : g_array_index(all, struct ending, of_source[i]).node);
    for (uint32_t i = 0; tree->verdicts && i < VIEW_COUNT(view, trace); i++) {
        uint32_t ending = of_source[VIEW_AT(view, trace, i)->source];
        verdicts_add_trace(tree->verdicts, side, i, g_array_index(all, struct ending, ending).node);
    }
}

static void put_tree(json_stream *json, const char *key, const struct page_view *view,
                     struct page_frames *frames)
{
    g_autoptr(Verdicts) verdicts = view->comparison ? verdicts_create(view->comparison) : NULL;
    struct tree tree = {.frames = frames, .verdicts = verdicts, .depths.differences = true};
    for (unsigned side = 0; side < view->side_count; side++)
        add_side(&tree, view->sides[side], side);
    json_open_object(json, key);
    column_put(json, "depth", &tree.depths);
    column_put(json, "frame", &tree.frame_numbers);
    column_put(json, "nodeOfTrace", &tree.node_of_trace);
    if (verdicts)
        verdicts_put(json, verdicts);
    json_close(json);
}

static bool fold_recursion(const struct page_view *view, enum recursion recursion)
{
    bool folded = false;
    for (unsigned side = 0; side < view->side_count; side++) {
        if (recursion == RECURSION_FOLD)
            view_fold_recursion(view->sides[side]);
        else
            view_tidy_recursion(view->sides[side]);
        folded |= view->sides[side]->recursion != RECURSION_WHOLE;
    }
    return folded;
}

/* The idle traces are those that the terminal's report sets aside. */
static void put_idle(json_stream *json, struct view *view)
{
    g_autofree bool *idle = g_new0(bool, PROFILE_COUNT(view->profile, trace));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        idle[VIEW_AT(view, trace, i)->source] = true;
    g_autoptr(GArray) pools = view_set_idle_aside(view);
    if (pools->len == 0)
        return;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        idle[VIEW_AT(view, trace, i)->source] = false;
    struct column flags = {0};
    for (uint32_t i = 0; i < PROFILE_COUNT(view->profile, trace); i++)
        column_add(&flags, idle[i]);
    column_put(json, "idle", &flags);
}

void page_stacks_put(json_stream *json, const struct page_view *view, enum recursion recursion,
                     struct listings *listings)
{
    g_autoptr(PageFrames) frames = page_frames_create(view);
    json_open_object(json, NULL);
    json_put_text(json, "code", view->sides[0]->folded ? "mine" : "all");
    put_tree(json, "tree", view, frames);
    if (fold_recursion(view, recursion))
        put_tree(json, "treeWithoutRecursion", view, frames);
    page_frames_put(json, frames, listings);
    if (!view->comparison) {
        put_idle(json, view->sides[0]);
        page_locks_put(json, view->sides[0], listings);
    }
    json_close(json);
}
