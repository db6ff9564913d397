/* The middle of the pipeline: selects by what stacks pass through, re-roots, hides and folds.
 * Each of the profile's nodes is worked out once from its parent, so the cost is linear. */
#include "view/view_internals.h"

/* Where a stack has got to, after some of its frames. */
struct position {
    uint32_t node;         /* the last that shows, or the prefix */
    uint32_t callee, leaf; /* of the frames folded since, or NO_INDEX */
    uint32_t stamp;        /* says which prefix this was worked out under; 0 if none yet */
};

struct stack_builder {
    struct view *view;
    struct frames *frames;
    struct node_builder tree;
    uint16_t *marks_so_far;     /* for each of the profile's nodes: of it and all its callers */
    struct position *positions; /* likewise */
    uint32_t *frame_marks;      /* for each of the view's frames */
    GArray *pending;            /* of the profile's nodes */
    /* Stacks start under a prefix: nothing, or the nodes for their thread and a failed walk. */
    uint32_t prefix, stamp;
};

static void gather_marks(struct stack_builder *builder)
{
    const struct profile *profile = builder->view->profile;
    uint32_t location_count = PROFILE_COUNT(profile, location);
    g_autofree uint16_t *of_location = g_new0(uint16_t, location_count);
    g_autofree bool *known = g_new0(bool, location_count);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, node); i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        if (!known[node->location]) {
            uint32_t count;
            const struct marked_frame *marked =
                frames_of_location(builder->frames, node->location, &count);
            while (count-- > 0)
                of_location[node->location] |= marked[count].marks;
            known[node->location] = true;
        }
        builder->marks_so_far[i] =
            of_location[node->location] |
            (node->parent == NO_INDEX ? 0 : builder->marks_so_far[node->parent]);
    }
}

static uint32_t marks_of_node(const struct stack_builder *builder, uint32_t node)
{
    return node == NO_INDEX ? 0 : builder->marks_so_far[node];
}

static void select_by_stack(struct stack_builder *builder)
{
    struct view *view = builder->view;
    uint32_t needed =
        (view->options->root->len ? MARK_ROOT : 0) | (view->options->focus->len ? MARK_FOCUS : 0);
    g_autofree bool *dropped = g_new(bool, VIEW_COUNT(view, trace));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        uint32_t marks = marks_of_node(builder, view_source(view, i)->node);
        dropped[i] = (marks & (needed | MARK_IGNORE)) != needed;
    }
    view_drop_traces(view, dropped);
}

/* A frame with no name will do to explain a call of malloc, but not a whole package's work. */
static bool lacks_users_frame(uint32_t marks)
{
    return !(marks & (MARK_TELLING | MARK_OPENMP)) &&
           (!(marks & MARK_STAYS) || marks & MARK_PACKAGE);
}

/* Idle threads that a library started must not unfold a busy program, so waits do not count. */
static bool most_lack_users_frame(const struct stack_builder *builder)
{
    const struct view *view = builder->view;
    uint64_t counted_ns = 0, lacking_ns = 0;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct profile_trace *source = view_source(view, i);
        bool lacks = lacks_users_frame(marks_of_node(builder, source->node));
        if (lacks && state_is_blocked(source->state))
            continue;
        counted_ns += VIEW_AT(view, trace, i)->amount.weight;
        lacking_ns += lacks ? VIEW_AT(view, trace, i)->amount.weight : 0;
    }
    return lacking_ns > counted_ns / 2;
}

static const struct view_frame *frame_at(const struct stack_builder *builder, uint32_t frame)
{
    return VIEW_AT(builder->view, frame, frame);
}

static void show(struct stack_builder *builder, struct position *position, uint32_t frame)
{
    bool is_first = position->node == builder->prefix;
    bool repeats_place =
        granularity_is_place(builder->view->options->granularity) && !is_first &&
        g_array_index(builder->tree.nodes, struct view_node, position->node).frame == frame;
    if (!repeats_place)
        position->node = node_builder_child(&builder->tree, position->node, frame,
                                            is_first ? NO_INDEX : position->callee);
    position->callee = position->leaf = NO_INDEX;
}

static void fold(struct stack_builder *builder, struct position *position,
                 struct marked_frame marked)
{
    builder->frame_marks[marked.frame] = marked.marks;
    /* Start-up code gives way to what it starts, and our wrappers are no reason for anything. */
    if (position->callee == NO_INDEX || builder->frame_marks[position->callee] & MARK_DISPATCHES ||
        (builder->frame_marks[position->callee] & MARK_START_UP &&
         position->node == builder->prefix)) {
        position->callee = position->leaf = marked.frame;
    } else if (marked.marks & MARK_SPROF) {
        return;
    } else if (marked.marks & MARK_EXPLAINS ||
               builder->frame_marks[position->leaf] & MARK_DISPATCHES ||
               frame_at(builder, marked.frame)->module !=
                   frame_at(builder, position->leaf)->module) {
        position->leaf = marked.frame;
    }
}

static struct position descend(struct stack_builder *builder, struct position position,
                               const struct profile_node *node)
{
    const struct view *view = builder->view;
    bool rooted = !view->options->root->len || marks_of_node(builder, node->parent) & MARK_ROOT;
    uint32_t count;
    const struct marked_frame *marked = frames_of_location(builder->frames, node->location, &count);
    for (; count > 0; count--, marked++) {
        bool is_root = !rooted && marked->marks & MARK_ROOT;
        rooted |= is_root;
        if (!rooted || marked->marks & MARK_HIDE)
            continue;
        if (is_root || !view->folded ||
            marked->marks & (view->opened ? MARK_STAYS | MARK_OPENS : MARK_STAYS))
            show(builder, &position, marked->frame);
        else
            fold(builder, &position, *marked);
    }
    return position;
}

static struct position position_at(struct stack_builder *builder, uint32_t node)
{
    const struct profile *profile = builder->view->profile;
    GArray *pending = builder->pending;
    for (; node != NO_INDEX && builder->positions[node].stamp != builder->stamp;
         node = PROFILE_AT(profile, node, node)->parent)
        g_array_append_val(pending, node);
    struct position position = {builder->prefix, NO_INDEX, NO_INDEX, builder->stamp};
    if (node != NO_INDEX)
        position = builder->positions[node];
    for (uint32_t i = pending->len; i-- > 0;) {
        node = g_array_index(pending, uint32_t, i);
        position = descend(builder, position, PROFILE_AT(profile, node, node));
        builder->positions[node] = position;
    }
    g_array_set_size(pending, 0);
    return position;
}

static uint32_t label_node(struct stack_builder *builder, uint32_t parent, enum frame_kind kind,
                           const char *label)
{
    return node_builder_child(&builder->tree, parent, frames_label(builder->frames, kind, label),
                              NO_INDEX);
}

/* No sample is dropped for having no frame to show. */
static void show_something(struct stack_builder *builder, struct position *position, uint32_t node)
{
    if (position->callee == NO_INDEX) {
        position->node = label_node(builder, builder->prefix, FRAME_OMITTED,
                                    node == NO_INDEX ? "[frames not recorded]" : "[hidden]");
    } else if (marks_of_node(builder, node) & MARK_OPENMP) {
        position->node =
            label_node(builder, builder->prefix, FRAME_OPENMP, "[OpenMP runtime/wait]");
        bool says_more = frame_at(builder, position->leaf)->named;
        position->callee = position->leaf = says_more ? position->leaf : NO_INDEX;
    } else {
        position->node =
            node_builder_child(&builder->tree, builder->prefix, position->callee, NO_INDEX);
        position->callee = position->leaf;
    }
}

static char *group_label(const struct view *view, uint32_t thread_index)
{
    const struct profile_thread *thread = PROFILE_AT(view->profile, thread, thread_index);
    const struct profile_process *process = PROFILE_AT(view->profile, process, thread->process);
    int32_t rank = PROFILE_AT(view->profile, run, process->run)->rank;
    if (thread->tid == 0)
        return g_strdup("[after the recording was full]");
    bool by_thread = view->options->by == BY_THREAD;
    const char *name = by_thread ? thread->name : process->name;
    g_autofree char *of_rank = rank < 0 ? g_strdup("") : g_strdup_printf("rank %d, ", rank);
    return g_strdup_printf("%s (%s%s %d)", name ? name : "", of_rank, by_thread ? "thread" : "pid",
                           by_thread ? thread->tid : process->pid);
}

/* The node that each trace's stack starts under, or NO_INDEX. */
static void place_under_prefixes(struct stack_builder *builder)
{
    struct view *view = builder->view;
    const struct view_options *options = view->options;
    g_autofree uint32_t *groups = index_array_new(PROFILE_COUNT(view->profile, thread));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct profile_trace *source = view_source(view, i);
        uint32_t *group = &groups[source->thread];
        if (options->by != BY_NOTHING && *group == NO_INDEX) {
            g_autofree char *label = group_label(view, source->thread);
            *group = label_node(builder, NO_INDEX, FRAME_GROUP, label);
        }
        bool failed = source->end != WALK_COMPLETE && source->end != WALK_UNRECORDED;
        VIEW_AT(view, trace, i)->node =
            failed && options->mark_incomplete && !options->root->len
                ? label_node(builder, *group, FRAME_INCOMPLETE, "[callers unknown]")
                : *group;
    }
}

/* The traces' numbers, with those under one prefix together. NO_INDEX + 1 wraps round to 0. */
static uint32_t *order_by_prefix(const struct view *view, uint32_t prefix_count)
{
    g_autofree uint32_t *starts = g_new0(uint32_t, prefix_count + 2);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        starts[VIEW_AT(view, trace, i)->node + 2]++;
    for (uint32_t i = 1; i < prefix_count + 2; i++)
        starts[i] += starts[i - 1];
    uint32_t *order = g_new0(uint32_t, VIEW_COUNT(view, trace));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        order[starts[VIEW_AT(view, trace, i)->node + 1]++] = i;
    return order;
}

/* Inlined by force, since gcc drops a call to a function that only prefetches. */
__attribute__((always_inline)) static inline void expect_traces(const struct stack_builder *builder,
                                                                uint32_t far, uint32_t near)
{
    const struct view *view = builder->view;
    uint32_t node = view_source(view, far)->node;
    if (node != NO_INDEX) {
        __builtin_prefetch(&builder->positions[node]);
        __builtin_prefetch(PROFILE_AT(view->profile, node, node));
    }
    node = view_source(view, near)->node;
    if (node != NO_INDEX && builder->positions[node].stamp == 0) {
        node = PROFILE_AT(view->profile, node, node)->parent;
        if (node != NO_INDEX)
            __builtin_prefetch(&builder->positions[node]);
    }
}

static void place_traces(struct stack_builder *builder)
{
    struct view *view = builder->view;
    place_under_prefixes(builder);
    g_autofree uint32_t *order = order_by_prefix(view, builder->tree.nodes->len);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        struct view_trace *trace = VIEW_AT(view, trace, order[i]);
        if (i + LOOK_AHEAD < VIEW_COUNT(view, trace))
            expect_traces(builder, order[i + LOOK_AHEAD], order[i + LOOK_AHEAD / 2]);
        builder->prefix = trace->node;
        builder->stamp = trace->node + 2;
        uint32_t node = view_source(view, order[i])->node;
        struct position position = position_at(builder, node);
        if (position.node == builder->prefix)
            show_something(builder, &position, node);
        trace->node = position.node;
        trace->callee = position.callee;
        trace->leaf = position.leaf;
    }
}

void view_build_stacks(struct view *view)
{
    uint32_t node_count = PROFILE_COUNT(view->profile, node);
    g_autofree uint16_t *marks_so_far = g_new0(uint16_t, node_count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    struct stack_builder builder = {.view = view,
                                    .frames = view->internals->frames,
                                    .tree = node_builder_start(),
                                    .marks_so_far = marks_so_far,
                                    .pending = pending};
    gather_marks(&builder);
    select_by_stack(&builder);
    view->unfolded = view->options->frames == FRAMES_AUTO && most_lack_users_frame(&builder);
    view->folded = view->options->frames != FRAMES_ALL && !view->unfolded;

    builder.frame_marks = g_new0(uint32_t, VIEW_COUNT(view, frame));
    builder.positions = g_new0(struct position, node_count);
    place_traces(&builder);
    g_free(builder.positions);
    g_free(builder.frame_marks);
    node_builder_finish(&builder.tree, view, NULL);
    if (view->options->recursion == RECURSION_FOLD)
        view_fold_recursion(view);
}
