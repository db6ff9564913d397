#include "report/outline.h"

#include "profile/compare.h"

enum { LEAST_SKIPPED = 3 };

/* A node above the floors. Branch 0 stands above the roots. */
struct branch {
    struct candidate node;
    uint32_t parent;
    uint32_t first_child, next_sibling; /* among the branches that show, in order; 0 for none */
    uint32_t children, shown_children;  /* the first counts every child in the tree */
    uint32_t rank;                      /* by weight; never below its parent's */
    uint32_t
        chain_end; /* the last branch that its row stands for: itself, unless chains are joined */
    uint32_t row, more_row;
};

/* Ways to save rows, short of dropping branches. */
struct squeeze {
    bool joins_remainders; /* one with at most one sibling ends its parent's line */
    uint32_t chain_ends;   /* how many calls show at each end of a chain; 0 for all */
    bool spares_users;     /* a frame of the user's ends a chain */
    bool joins_chains;     /* a chain takes one row, so that the rest go where time branches */
};

struct outline {
    const struct view *view;
    const struct tree *tree;
    uint32_t *branch_of_node;
    struct branch *branches;
    uint32_t count;
    uint32_t *by_weight, *by_order; /* the numbers of the real branches */
    uint64_t floor;                 /* what the lightest branch that shows weighs */
    struct squeeze squeeze;
    GArray *rows, *pending;
};

/* A row still to be added: a branch, or what its children that do not show sum to. */
struct step {
    uint32_t branch;
    enum { STEP_BRANCH, STEP_MORE, STEP_MORE_ON_LINE_ABOVE } kind;
    uint32_t parent_row;
    uint32_t chain_position; /* how many calls that only pass time on lead up to it */
    struct indent indent;
};

bool tree_may_show(const struct view *view, const struct tree *tree, uint32_t node)
{
    const struct view_node *at = &tree->nodes[node];
    /* The row of a thread or a process is no level of calls. */
    uint32_t depths = view->options->max_depth + (view->options->by != BY_NOTHING);
    if (view->options->max_depth && at->depth >= depths)
        return false;
    return row_may_show(view, at->frame, tree->totals[node],
                        at->parent == NO_INDEX ? view->total : tree->totals[at->parent]);
}

static void find_branches(struct outline *outline)
{
    const struct tree *tree = outline->tree;
    GArray *branches = g_array_new(false, true, sizeof(struct branch));
    struct branch top = {.node = {.total = outline->view->total, .own = outline->view->total}};
    g_array_append_val(branches, top);
    for (uint32_t i = 0; i < tree->count; i++) {
        uint32_t parent_node = tree->nodes[i].parent;
        uint32_t parent = parent_node == NO_INDEX ? 0 : outline->branch_of_node[parent_node];
        if (parent == NO_INDEX)
            continue;
        g_array_index(branches, struct branch, parent).children++;
        amount_subtract(&g_array_index(branches, struct branch, parent).node.own, tree->totals[i]);
        if (!tree_may_show(outline->view, tree, i))
            continue;
        struct branch branch = {.node = {i, tree->nodes[i].frame, tree->totals[i], tree->totals[i]},
                                .parent = parent};
        outline->branch_of_node[i] = branches->len;
        g_array_append_val(branches, branch);
    }
    outline->count = branches->len;
    outline->branches = (struct branch *)g_array_free(branches, false);
}

static int compare_weights(const void *first, const void *second, void *data)
{
    const struct outline *outline = data;
    uint64_t a = outline->branches[*(const uint32_t *)first].node.total.weight;
    uint64_t b = outline->branches[*(const uint32_t *)second].node.total.weight;
    return DESCENDING(a, b);
}

static int compare_in_order(const void *first, const void *second, void *data)
{
    const struct outline *outline = data;
    struct ordering ordering = ordering_of(outline->view, ORDER_TOTAL);
    return candidates_compare(&outline->branches[*(const uint32_t *)first].node,
                              &outline->branches[*(const uint32_t *)second].node, &ordering);
}

/* The sort is stable, so among equals a parent stays before its child. */
static uint32_t *sorted_branches(struct outline *outline, GCompareDataFunc compare)
{
    GArray *numbers = g_array_sized_new(false, false, sizeof(uint32_t), outline->count);
    for (uint32_t i = 1; i < outline->count; i++)
        g_array_append_val(numbers, i);
    g_array_sort_with_data(numbers, compare, outline);
    return (uint32_t *)g_array_free(numbers, false);
}

static void link_heaviest(struct outline *outline, uint32_t shown)
{
    struct branch *branches = outline->branches;
    for (uint32_t i = 0; i < outline->count; i++) {
        branches[i].first_child = branches[i].shown_children = 0;
        branches[i].row = branches[i].more_row = NO_INDEX;
        branches[i].chain_end = i;
    }
    for (uint32_t i = outline->count - 1; i-- > 0;) {
        struct branch *branch = &branches[outline->by_order[i]];
        if (branch->rank >= shown)
            continue;
        branch->next_sibling = branches[branch->parent].first_child;
        branches[branch->parent].first_child = outline->by_order[i];
        branches[branch->parent].shown_children++;
    }
    outline->floor = shown + 1 < outline->count
                         ? branches[outline->by_weight[shown]].node.total.weight + 1
                         : outline->view->total.weight / 100;
}

static bool is_landmark(const struct outline *outline, const struct branch *branch)
{
    const struct view_frame *frame = VIEW_AT(outline->view, frame, branch->node.frame);
    return frame->user && frame->named;
}

static bool passes_time_on(const struct outline *outline, const struct branch *branch)
{
    return branch->shown_children == 1 &&
           VIEW_AT(outline->view, frame, branch->node.frame)->kind == FRAME_CODE &&
           !(outline->squeeze.spares_users && is_landmark(outline, branch)) &&
           branch->node.total.weight - outline->branches[branch->first_child].node.total.weight <
               outline->floor;
}

static struct indent indent_below(struct indent parent, enum connector connector)
{
    if (parent.connector != CONNECT_NONE) {
        parent.guides = parent.guides << 1 | (parent.connector == CONNECT_MIDDLE);
        parent.levels++;
    }
    parent.connector = connector;
    return parent;
}

static const struct branch *chain_end_of(const struct outline *outline, const struct branch *branch)
{
    return &outline->branches[branch->chain_end];
}

/* A call joins the row above if it has most of that row's time, and little of its own. */
static bool joins_chain(const struct outline *outline, const struct branch *head,
                        const struct branch *call)
{
    return VIEW_AT(outline->view, frame, call->node.frame)->kind == FRAME_CODE &&
           !(outline->squeeze.spares_users && is_landmark(outline, call)) &&
           call->node.own.weight < outline->floor &&
           call->node.total.weight >= head->node.total.weight - head->node.total.weight / 4;
}

/* Sets the head's chain_end, and returns the name of the last real function on the way, or NULL. */
static const char *join_chain(const struct outline *outline, struct branch *head)
{
    const struct view_frame *first = VIEW_AT(outline->view, frame, head->node.frame), *last = first;
    while (outline->squeeze.joins_chains && first->kind == FRAME_CODE) {
        const struct branch *end = chain_end_of(outline, head);
        const struct branch *call = &outline->branches[end->first_child];
        if (end->shown_children != 1 || !joins_chain(outline, head, call))
            break;
        head->chain_end = end->first_child;
        const struct view_frame *frame = VIEW_AT(outline->view, frame, call->node.frame);
        if (frame->named && (!frame->inlined || last == first))
            last = frame;
    }
    return last->function == first->function ? NULL : last->name;
}

/* The calls that a row neither shows nor leads to, its own chain's included. */
static uint32_t calls_not_shown(const struct outline *outline, const struct branch *branch)
{
    const struct branch *end = chain_end_of(outline, branch);
    uint32_t count = end->children - end->shown_children;
    for (; branch != end; branch = &outline->branches[branch->first_child])
        count += branch->children;
    return count;
}

static struct amount time_not_shown(const struct outline *outline, const struct branch *branch)
{
    struct amount rest = branch->node.total;
    amount_subtract(&rest, branch->node.own);
    for (uint32_t i = chain_end_of(outline, branch)->first_child; i;
         i = outline->branches[i].next_sibling)
        amount_subtract(&rest, outline->branches[i].node.total);
    return rest;
}

/* The only child of an only child stands right under it. */
static bool continues_chain(const struct outline *outline, const struct step *step)
{
    const struct branch *branch = &outline->branches[step->branch];
    return branch->parent != 0 && chain_end_of(outline, branch)->shown_children == 1 &&
           outline->branches[branch->parent].shown_children == 1 &&
           step->indent.connector != CONNECT_MIDDLE &&
           (outline->squeeze.joins_remainders ||
            view_percent(outline->view, time_not_shown(outline, branch)) < 1);
}

/* Steps are taken from the end of `pending`, so they are pushed last first. */
static void push_children(struct outline *outline, const struct step *step)
{
    const struct branch *branch = &outline->branches[step->branch];
    bool is_top = step->branch == 0, in_chain = continues_chain(outline, step);
    const struct branch *end = chain_end_of(outline, branch);
    bool on_line_above = outline->squeeze.joins_remainders && !is_top &&
                         (end->shown_children <= 1 || outline->squeeze.joins_chains);
    bool has_more = calls_not_shown(outline, branch) > 0;
    bool more_is_last = has_more && !in_chain && !on_line_above;
    struct step more = {step->branch, on_line_above ? STEP_MORE_ON_LINE_ABOVE : STEP_MORE,
                        branch->row, 0, step->indent};
    if (!is_top)
        more.indent = indent_below(step->indent, more_is_last ? CONNECT_LAST : CONNECT_MIDDLE);
    if (more_is_last)
        g_array_append_val(outline->pending, more);

    uint32_t slot = outline->pending->len + end->shown_children;
    g_array_set_size(outline->pending, slot);
    for (uint32_t i = end->first_child; i; i = outline->branches[i].next_sibling) {
        bool is_last = !outline->branches[i].next_sibling && !more_is_last;
        enum connector connector = is_top || in_chain ? CONNECT_NONE
                                   : is_last          ? CONNECT_LAST
                                                      : CONNECT_MIDDLE;
        g_array_index(outline->pending, struct step, --slot) =
            (struct step){i, STEP_BRANCH, branch->row,
                          !is_top && passes_time_on(outline, branch) ? step->chain_position + 1 : 0,
                          indent_below(step->indent, connector)};
    }
    if (has_more && !more_is_last)
        g_array_append_val(outline->pending, more);
}

static void add_more(struct outline *outline, const struct step *step)
{
    struct branch *branch = &outline->branches[step->branch];
    branch->more_row =
        rows_add(outline->rows, (struct row){.kind = ROW_MORE,
                                             .count = calls_not_shown(outline, branch),
                                             .parent = step->parent_row,
                                             .indent = step->indent,
                                             .on_line_above = step->kind == STEP_MORE_ON_LINE_ABOVE,
                                             .terse = outline->squeeze.joins_chains,
                                             .total = time_not_shown(outline, branch)});
    for (const struct branch *end = chain_end_of(outline, branch); branch != end;) {
        struct branch *call = &outline->branches[branch->first_child];
        call->row = call->more_row = branch->more_row;
        branch = call;
    }
}

/* Replaces the calls from here to near the end of a chain with one row, if that is worth it. */
static bool skip_chain(struct outline *outline, const struct step *step)
{
    if (!outline->squeeze.chain_ends || step->chain_position != outline->squeeze.chain_ends)
        return false;
    struct branch *branches = outline->branches;
    uint32_t length = 0;
    for (uint32_t i = step->branch; passes_time_on(outline, &branches[i]);
         i = branches[i].first_child)
        length++;
    if (length < outline->squeeze.chain_ends - 1 + LEAST_SKIPPED)
        return false;
    struct row row = {.kind = ROW_SKIPPED,
                      .count = length - (outline->squeeze.chain_ends - 1),
                      .parent = step->parent_row,
                      .indent = step->indent,
                      .total = branches[step->branch].node.total};
    struct step next = {step->branch, STEP_BRANCH, rows_add(outline->rows, row),
                        outline->squeeze.chain_ends + 1, indent_below(step->indent, CONNECT_NONE)};
    for (uint32_t i = 0; i < row.count; i++, next.branch = branches[next.branch].first_child)
        branches[next.branch].row = branches[next.branch].more_row = next.parent_row;
    g_array_append_val(outline->pending, next);
    return true;
}

/* Makes the rows for the `shown` heaviest branches, unless they take over `limit` lines. */
static bool lay_out(struct outline *outline, uint32_t shown, uint32_t limit)
{
    link_heaviest(outline, shown);
    g_array_set_size(outline->rows, 0);
    g_array_set_size(outline->pending, 0);
    push_children(outline, &(struct step){0});
    uint32_t lines = 0;
    while (outline->pending->len && lines <= limit) {
        struct step step = g_array_index(outline->pending, struct step, outline->pending->len - 1);
        g_array_set_size(outline->pending, outline->pending->len - 1);
        struct branch *branch = &outline->branches[step.branch];
        lines += step.kind != STEP_MORE_ON_LINE_ABOVE;
        if (step.kind != STEP_BRANCH) {
            add_more(outline, &step);
        } else if (!skip_chain(outline, &step)) {
            const char *leads_to = join_chain(outline, branch);
            branch->row =
                rows_add(outline->rows, (struct row){.frame = branch->node.frame,
                                                     .parent = step.parent_row,
                                                     .is_chain = branch->chain_end != step.branch,
                                                     .leads_to = leads_to,
                                                     .indent = step.indent,
                                                     .total = branch->node.total});
            push_children(outline, &step);
        }
    }
    return lines <= limit;
}

/* Where the user's frames are the few among many, they are the landmarks. */
static bool mostly_library(const struct outline *outline)
{
    uint32_t users = 0;
    for (uint32_t i = 1; i < outline->count; i++)
        users += is_landmark(outline, &outline->branches[i]);
    return users < outline->count / 2;
}

static void fit_screen(struct outline *outline)
{
    static const struct squeeze steps[] = {
        {0},
        {.joins_remainders = true},
        {.joins_remainders = true, .chain_ends = 2, .spares_users = true},
        {.joins_remainders = true, .chain_ends = 8},
        {.joins_remainders = true, .chain_ends = 4},
        {.joins_remainders = true, .chain_ends = 2},
    };
    uint32_t all = outline->count - 1;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        outline->squeeze = steps[i];
        if (lay_out(outline, all, SCREEN_ROWS))
            return;
    }
    outline->squeeze = (struct squeeze){
        .joins_remainders = true, .spares_users = mostly_library(outline), .joins_chains = true};
    uint32_t fits = 0, too_many = all + 1;
    while (fits + 1 < too_many) {
        uint32_t middle = fits + (too_many - fits) / 2;
        *(lay_out(outline, middle, SCREEN_ROWS) ? &fits : &too_many) = middle;
    }
    lay_out(outline, fits, UINT32_MAX);
}

static struct placement place_nodes(const struct outline *outline)
{
    const struct tree *tree = outline->tree;
    struct placement placement = {index_array_new(tree->count), index_array_new(tree->count)};
    for (uint32_t i = 0; i < tree->count; i++) {
        uint32_t branch = outline->branch_of_node[i], parent = tree->nodes[i].parent;
        uint32_t above = parent == NO_INDEX ? 0 : outline->branch_of_node[parent];
        uint32_t row = branch == NO_INDEX ? NO_INDEX : outline->branches[branch].row;
        if (row == NO_INDEX && above != NO_INDEX)
            row = outline->branches[above].more_row;
        if (row == NO_INDEX)
            row = placement.row_of_node[parent];
        placement.row_of_node[i] = row;
        if (ROW_AT(outline->rows, row)->kind != ROW_MORE)
            placement.own_row[i] = row;
    }
    return placement;
}

GArray *outline_rows(const struct view *view, const struct tree *tree, struct placement *placement)
{
    g_autofree uint32_t *branch_of_node = index_array_new(tree->count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct step));
    struct outline outline = {.view = view,
                              .tree = tree,
                              .branch_of_node = branch_of_node,
                              .rows = rows_create(),
                              .pending = pending};
    find_branches(&outline);
    outline.by_weight = sorted_branches(&outline, compare_weights);
    outline.by_order = sorted_branches(&outline, compare_in_order);
    for (uint32_t rank = 0; rank + 1 < outline.count; rank++)
        outline.branches[outline.by_weight[rank]].rank = rank;
    if (view->options->has_floor)
        lay_out(&outline, outline.count - 1, UINT32_MAX);
    else
        fit_screen(&outline);
    *placement = place_nodes(&outline);
    g_free(outline.branches);
    g_free(outline.by_weight);
    g_free(outline.by_order);
    return outline.rows;
}
