/* Folding recursion: a call of a function that is on the stack already takes the earlier call's
 * place, and the calls in between go. One walk does it, in constant time a node. */
#include "view/view_internals.h"
#include "view/walk.h"

/* With this many repeated frames of the user's on an average stack, the tree shows little else. */
enum { TANGLED_REPEATS = 8 };

/* One level of the folded stack, at the node where the walk stands. */
struct level {
    uint32_t node, function;
    uint32_t newest;  /* the innermost level so far whose function is not further out too */
    uint32_t repeats; /* levels of the user's so far whose function is */
    bool has_gap;     /* so far */
};

/* Where a function is on that stack. These go stale, so `levels` has the last word. */
struct sightings {
    uint32_t outermost, latest;
};

/* What entering a node overwrote. */
struct undo {
    struct level level;
    struct sightings sightings;
};

struct fold {
    struct view *view;
    bool whole_cycles; /* even those with a function that the stack would then lack */
    struct node_builder builder;
    uint32_t *new_of_old, *repeats_of_old;
    struct sightings *sightings; /* by function */
    struct level *levels;        /* by depth in the new tree */
    struct undo *undos;          /* by depth in the old */
};

static const struct view_node *new_node(const struct fold *fold, uint32_t index)
{
    return &g_array_index(fold->builder.nodes, struct view_node, index);
}

static bool is_at(const struct fold *fold, uint32_t function, uint32_t level, uint32_t depth)
{
    return level < depth && fold->levels[level].function == function;
}

static bool may_replace(const struct fold *fold, uint32_t function, uint32_t level, uint32_t depth)
{
    return is_at(fold, function, level, depth) &&
           (fold->whole_cycles || fold->levels[depth - 1].newest <= level);
}

static void enter_call(struct fold *fold, uint32_t index)
{
    const struct view_node *node = VIEW_AT(fold->view, node, index);
    const struct view_frame *frame = VIEW_AT(fold->view, frame, node->frame);
    struct sightings *seen = &fold->sightings[frame->function];
    uint32_t top = node->depth ? new_node(fold, fold->new_of_old[node->parent])->depth + 1 : 0;
    uint32_t depth = may_replace(fold, frame->function, seen->outermost, top) ? seen->outermost
                     : may_replace(fold, frame->function, seen->latest, top)  ? seen->latest
                                                                              : top;
    bool is_repeat = is_at(fold, frame->function, seen->outermost, depth);
    struct level above = depth ? fold->levels[depth - 1] : (struct level){.node = NO_INDEX};
    uint32_t via = depth < top ? new_node(fold, fold->levels[depth].node)->via : node->via;
    fold->new_of_old[index] = node_builder_child(&fold->builder, above.node, node->frame, via);
    fold->repeats_of_old[index] = above.repeats + (is_repeat && frame->user);
    if (depth < top)
        fold->view->recursion =
            MAX(fold->view->recursion, fold->whole_cycles ? CYCLES_CUT : REPEATS_MERGED);

    fold->view->gaps_folded |= depth < top && fold->levels[top - 1].has_gap && !above.has_gap;

    /* The middle of a deep recursion may go with the levels around it. */
    bool is_gap = frame->kind == FRAME_GAP;
    fold->undos[node->depth] = (struct undo){fold->levels[depth], *seen};
    fold->levels[depth] = (struct level){fold->new_of_old[index], frame->function,
                                         is_repeat || is_gap ? above.newest : depth,
                                         fold->repeats_of_old[index], above.has_gap || is_gap};
    *seen = (struct sightings){is_repeat ? seen->outermost : depth, depth};
}

static void leave_call(struct fold *fold, uint32_t index)
{
    const struct undo *undo = &fold->undos[VIEW_AT(fold->view, node, index)->depth];
    struct level *level = &fold->levels[new_node(fold, fold->new_of_old[index])->depth];
    fold->sightings[level->function] = undo->sightings;
    *level = undo->level;
}

/* Returns how many repeated frames of the user's are left on an average stack. */
static double fold_stacks(struct view *view, bool whole_cycles)
{
    uint32_t depths = 1;
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++)
        depths = MAX(depths, VIEW_AT(view, node, i)->depth + 1);
    g_autofree uint32_t *new_of_old = index_array_new(VIEW_COUNT(view, node));
    g_autofree uint32_t *repeats_of_old = g_new0(uint32_t, VIEW_COUNT(view, node));
    g_autofree struct sightings *sightings = g_new0(struct sightings, view->function_count);
    g_autofree struct level *levels = g_new0(struct level, depths);
    g_autofree struct undo *undos = g_new0(struct undo, depths);
    struct fold fold = {view,       whole_cycles,   node_builder_start(),
                        new_of_old, repeats_of_old, sightings,
                        levels,     undos};
    g_auto(view_walk) walk = view_walk_start(view);
    while (view_walk_next(&walk)) {
        if (walk.entering)
            enter_call(&fold, walk.node);
        else
            leave_call(&fold, walk.node);
    }
    double repeats = 0;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        repeats += repeats_of_old[trace->node] * view_percent(view, trace->amount) / 100;
    }
    node_builder_finish(&fold.builder, view, new_of_old);
    return repeats;
}

void view_fold_recursion(struct view *view)
{
    fold_stacks(view, true);
}

void view_tidy_recursion(struct view *view)
{
    if (granularity_is_place(view->options->granularity))
        return;
    if (fold_stacks(view, false) >= TANGLED_REPEATS)
        view_fold_recursion(view);
}
