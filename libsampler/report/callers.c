/* --callers: who calls the functions that match, their own lines, and what they call.
 *
 * So that both lists add up to the functions' total even under recursion, a sample counts for the
 * caller of its outermost match and for the callee of its innermost. */
#include "report/rows.h"
#include "view/costs.h"

enum { SECTION_ROWS = 12 };

/* What lies between a node and the root. */
struct context {
    uint32_t caller; /* the frame above the outermost match; NO_INDEX if there is none */
    uint32_t callee; /* the frame below the innermost; NO_INDEX in a match itself */
    bool under_match;
};

static bool *find_matches(const struct view *view)
{
    bool *matches = g_new0(bool, VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        matches[i] = view_frame_matches(view, i, view->options->callers);
    return matches;
}

static struct context *find_contexts(const struct view *view, const bool *matches)
{
    struct context *contexts = g_new0(struct context, VIEW_COUNT(view, node));
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++) {
        const struct view_node *node = VIEW_AT(view, node, i);
        struct context context = {NO_INDEX, NO_INDEX, false};
        if (node->parent != NO_INDEX) {
            context = contexts[node->parent];
            if (!context.under_match)
                context.caller = VIEW_AT(view, node, node->parent)->frame;
        }
        if (matches[node->frame])
            context = (struct context){context.caller, NO_INDEX, true};
        else if (context.callee == NO_INDEX)
            context.callee = node->frame;
        contexts[i] = context;
    }
    return contexts;
}

/* A list with a slot for each key, of which those with time become rows. */
static void add_time(struct candidate *list, uint32_t key, uint32_t frame, struct amount amount)
{
    list[key].id = key;
    list[key].frame = frame;
    amount_add(&list[key].total, amount);
}

/* `row_of_key` may be NULL. */
static void add_section(GArray *rows, const struct view *view, enum row_kind kind,
                        const struct candidate *list, uint32_t slots, uint32_t *row_of_key)
{
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(struct candidate));
    struct row more = {.kind = ROW_MORE, .parent = NO_INDEX};
    for (uint32_t i = 0; i < slots; i++) {
        if (list[i].total.samples || list[i].total.weight) {
            g_array_append_val(chosen, list[i]);
            amount_add(&more.total, list[i].total);
        }
    }
    more.count = chosen->len;
    /* The floors are of the section, so that a small function still shows its callers. */
    struct view section = *view;
    section.total = more.total;
    candidates_choose(chosen, &section, ORDER_TOTAL, SECTION_ROWS);
    for (uint32_t i = 0; i < chosen->len; i++) {
        const struct candidate *entry = &g_array_index(chosen, struct candidate, i);
        uint32_t row = rows_add(rows, (struct row){.kind = kind,
                                                   .frame = entry->frame,
                                                   .parent = NO_INDEX,
                                                   .total = entry->total});
        if (row_of_key)
            row_of_key[entry->id] = row;
        more.count--;
        amount_subtract(&more.total, entry->total);
    }
    if (more.count)
        rows_add(rows, more);
}

static void add_text(GArray *rows, enum row_kind kind, const char *text, struct amount total)
{
    if (kind == ROW_TITLE || total.samples)
        rows_add(rows,
                 (struct row){.kind = kind, .text = text, .parent = NO_INDEX, .total = total});
}

struct neighbours {
    struct candidate *callers;           /* by frame */
    struct candidate *matched, *callees; /* by function */
    struct amount outermost, own;        /* the time with no caller, and with no callee */
};

static void sum_neighbours(struct neighbours *sums, const struct view *view,
                           const struct context *contexts)
{
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        const struct context *context = &contexts[trace->node];
        if (!context->under_match)
            continue;
        if (context->caller == NO_INDEX)
            amount_add(&sums->outermost, trace->amount);
        else
            add_time(sums->callers, context->caller, context->caller, trace->amount);
        uint32_t callee = context->callee == NO_INDEX ? trace->callee : context->callee;
        if (callee == NO_INDEX)
            amount_add(&sums->own, trace->amount);
        else
            add_time(sums->callees, VIEW_AT(view, frame, callee)->function, callee, trace->amount);
    }
}

/* Returns whether any match has time. */
static bool sum_matches(struct neighbours *sums, const struct view *view, const bool *matches,
                        uint32_t *function_of_frame)
{
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        function_of_frame[i] = matches[i] ? VIEW_AT(view, frame, i)->function : NO_INDEX;
    g_autofree struct cost *costs = costs_by_key(view, function_of_frame, view->function_count);
    bool any = false;
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        uint32_t function = function_of_frame[i];
        if (function == NO_INDEX)
            continue;
        sums->matched[function] =
            (struct candidate){function, i, costs[function].total, cost_own(&costs[function])};
        any |= costs[function].total.samples > 0;
    }
    return any;
}

GArray *callers_rows(const struct view *view)
{
    uint32_t frame_count = VIEW_COUNT(view, frame), function_count = view->function_count;
    g_autofree bool *matches = find_matches(view);
    g_autofree struct context *contexts = find_contexts(view, matches);
    g_autofree struct candidate *callers = g_new0(struct candidate, frame_count);
    g_autofree struct candidate *matched = g_new0(struct candidate, function_count);
    g_autofree struct candidate *callees = g_new0(struct candidate, function_count);
    g_autofree uint32_t *key_of_frame = index_array_new(frame_count);
    struct neighbours sums = {.callers = callers, .matched = matched, .callees = callees};
    GArray *rows = rows_create();
    if (!sum_matches(&sums, view, matches, key_of_frame))
        return rows;
    sum_neighbours(&sums, view, contexts);

    g_autofree uint32_t *row_of_function = index_array_new(function_count);
    add_section(rows, view, ROW_FUNCTION, matched, function_count, row_of_function);
    add_text(rows, ROW_TITLE, "Callers", sums.own);
    add_section(rows, view, ROW_FRAME, callers, frame_count, NULL);
    add_text(rows, ROW_TEXT, "(none: the stack starts here)", sums.outermost);
    add_text(rows, ROW_TITLE, "Callees", sums.own);
    add_section(rows, view, ROW_FUNCTION, callees, function_count, NULL);
    add_text(rows, ROW_TEXT, "(none: its own code)", sums.own);

    for (uint32_t i = 0; i < frame_count; i++)
        if (key_of_frame[i] != NO_INDEX)
            key_of_frame[i] = row_of_function[key_of_frame[i]];
    g_autofree uint32_t *row_of_node = keys_of_nodes(view, key_of_frame);
    rows_explain(rows, view, row_of_node);
    return rows;
}
