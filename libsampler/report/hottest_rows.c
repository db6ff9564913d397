/* Chooses the hottest lines and functions: those with most time of their own, whoever called. */
#include "report/rows.h"
#include "view/costs.h"
#include "view/names/word_lists.h"
#include "view/numbering.h"
#include "view/ownership.h"

enum { HOTTEST_ROWS = 5, MOST_LINES_OF_HELPER = 12 };

/* Lines are diffuse if the hottest have less than this together, and functions this much more. */
static const double DIFFUSE_PERCENT = 40, FUNCTIONS_GAIN = 1.1;

/* One line may be in several functions: a template's instances, or a lambda and its parent. */
static struct key place_of(const struct view_frame *frame, uint32_t index)
{
    return frame->file && frame->line ? (struct key){frame->file, NULL, frame->line}
                                      : (struct key){.number = index};
}

static const struct view_frame *frame_of_node(const struct view *view, uint32_t node)
{
    return VIEW_AT(view, frame, VIEW_AT(view, node, node)->frame);
}

static const char *nearest_name(const struct view *view, uint32_t node)
{
    for (; node != NO_INDEX; node = VIEW_AT(view, node, node)->parent) {
        const struct view_frame *frame = frame_of_node(view, node);
        if (frame->named)
            return is_start_up_code(frame->name) ? NULL : frame->name;
    }
    return NULL;
}

/* A function with no name is known by a caller that has one, on its heaviest stack. */
static void name_surroundings(GArray *rows, const struct view *view, const uint32_t *row_of_node)
{
    const struct view_trace *heaviest[HOTTEST_ROWS] = {0};
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t row = row_of_node[trace->node];
        if (row != NO_INDEX &&
            (!heaviest[row] || trace->amount.weight > heaviest[row]->amount.weight))
            heaviest[row] = trace;
    }
    for (uint32_t i = 0; i < HOTTEST_ROWS; i++)
        if (heaviest[i] && !VIEW_AT(view, frame, ROW_AT(rows, i)->frame)->named)
            ROW_AT(rows, i)->text = nearest_name(view, heaviest[i]->node);
}

/* xmalloc, g_strdup, sdsnew, strbuf_grow: memory is only known by who asks these for it. */
static bool allocates_for_others(const char *name)
{
    static const char *const words[] = {"alloc", "dup", "new", "grow", NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return contains_any(lower, words);
}

/* A few lines in a header, such as Py_DECREF. For time also any few that are inlined, and for the
 * heap an allocator. */
static bool is_helper(const struct view *view, const struct view_frame *frame)
{
    const struct profile_frame *symbol = view_symbol_of(view, frame);
    bool is_tiny = symbol && symbol->function_line &&
                   symbol->line < symbol->function_line + MOST_LINES_OF_HELPER;
    if (is_tiny && frame->file && g_str_has_suffix(frame->file, ".h"))
        return true;
    return measure_is_heap(view->measure) ? allocates_for_others(frame->name)
                                          : is_tiny && frame->inlined;
}

/* For each function, whether it is one. */
static bool *find_helpers(const struct view *view)
{
    bool *helpers = memset(g_new(bool, view->function_count + 1), true, view->function_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        helpers[VIEW_AT(view, frame, i)->function] &= is_helper(view, VIEW_AT(view, frame, i));
    return helpers;
}

/* For each node, itself or else the nearest caller that is no helper. */
static uint32_t *nodes_above_helpers(const struct view *view)
{
    g_autofree bool *helpers = find_helpers(view);
    uint32_t *above = index_array_new(VIEW_COUNT(view, node));
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++) {
        uint32_t parent = VIEW_AT(view, node, i)->parent;
        bool passes_up = helpers[frame_of_node(view, i)->function] && parent != NO_INDEX &&
                         frame_of_node(view, parent)->kind == FRAME_CODE;
        above[i] = passes_up ? above[parent] : i;
    }
    return above;
}

static void rank_caller(struct row *row, struct helper_caller caller)
{
    for (int i = 0; i < HELPER_CALLERS; i++)
        if (caller.weight > row->callers[i].weight) {
            struct helper_caller displaced = row->callers[i];
            row->callers[i] = caller;
            caller = displaced;
        }
}

static void name_helpers_callers(GArray *rows, const struct view *view, const uint32_t *row_of_node)
{
    g_autofree uint32_t *above = nodes_above_helpers(view);
    g_auto(numbering) calls = {0};
    g_autoptr(GArray) weights = g_array_new(false, true, sizeof(uint64_t));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t index = row_of_node[trace->node], caller = above[trace->node];
        if (index == NO_INDEX || caller == trace->node)
            continue;
        uint32_t frame = VIEW_AT(view, node, caller)->frame;
        uint32_t call = number_of(&calls, key_of_pair(index, frame));
        g_array_set_size(weights, calls.count);
        g_array_index(weights, uint64_t, call) += trace->amount.weight;
    }
    for (uint32_t call = 0; call < calls.count; call++) {
        uint64_t pair = calls.keys[call].number;
        rank_caller(ROW_AT(rows, pair >> 32),
                    (struct helper_caller){(uint32_t)pair, g_array_index(weights, uint64_t, call)});
    }
}

/* Ranks the groups that `group_of_node` puts own time in, and turns it into each node's row. */
static GArray *rank_groups(const struct view *view, uint32_t *group_of_node, uint32_t group_count,
                           const uint32_t *labelled_by, enum row_kind kind)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct candidate));
    g_autofree uint32_t *slots = index_array_new(group_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t group = group_of_node[trace->node];
        if (group == NO_INDEX)
            continue;
        if (slots[group] == NO_INDEX) {
            uint32_t node = labelled_by ? labelled_by[trace->node] : trace->node;
            struct candidate first = {.id = group, .frame = VIEW_AT(view, node, node)->frame};
            slots[group] = g_array_append_val(groups, first)->len - 1;
        }
        amount_add(&g_array_index(groups, struct candidate, slots[group]).total, trace->amount);
    }
    g_array_sort_with_data(groups, candidates_compare, &(struct ordering){view, ORDER_TOTAL});

    GArray *rows = rows_create();
    g_autofree uint32_t *row_of_group = index_array_new(group_count);
    for (uint32_t i = 0; i < groups->len && rows->len < HOTTEST_ROWS; i++) {
        const struct candidate *group = &g_array_index(groups, struct candidate, i);
        if (!view->options->has_floor && group->total.weight < amount_error(group->total))
            continue;
        if (view_is_below_floor(view, group->total, view->total) && (i || view->options->has_floor))
            break;
        row_of_group[group->id] = rows_add(rows, (struct row){.kind = kind,
                                                              .frame = group->frame,
                                                              .parent = NO_INDEX,
                                                              .total = group->total});
    }
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++)
        if (group_of_node[i] != NO_INDEX)
            group_of_node[i] = row_of_group[group_of_node[i]];
    rows_explain(rows, view, group_of_node);
    name_surroundings(rows, view, group_of_node);
    rows_spread(rows, view, group_of_node);
    return rows;
}

GArray *hottest_rows(const struct view *view)
{
    g_auto(numbering) places = {0};
    g_autofree uint32_t *place_of_frame = index_array_new(VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        if (VIEW_AT(view, frame, i)->kind == FRAME_CODE)
            place_of_frame[i] = number_of(&places, place_of(VIEW_AT(view, frame, i), i));
    g_autofree uint32_t *row_of_node = keys_of_nodes(view, place_of_frame);
    GArray *rows = rank_groups(view, row_of_node, places.count, NULL, ROW_FRAME);
    name_helpers_callers(rows, view, row_of_node);
    return rows;
}

static double percent_of_rows(const struct view *view, const GArray *rows)
{
    struct amount sum = {0};
    for (uint32_t i = 0; i < rows->len; i++)
        amount_add(&sum, ROW_AT(rows, i)->total);
    return view_percent(view, sum);
}

GArray *hottest_function_rows(const struct view *view, const GArray *lines)
{
    double in_lines = percent_of_rows(view, lines);
    if (in_lines >= DIFFUSE_PERCENT || view->options->granularity != GRANULARITY_LINE)
        return rows_create();
    g_autofree uint32_t *above = nodes_above_helpers(view);
    g_autofree uint32_t *row_of_node = index_array_new(VIEW_COUNT(view, node));
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++)
        if (frame_of_node(view, i)->kind == FRAME_CODE)
            row_of_node[i] = frame_of_node(view, above[i])->function;
    GArray *rows = rank_groups(view, row_of_node, view->function_count, above, ROW_FUNCTION);
    return percent_of_rows(view, rows) >= FUNCTIONS_GAIN * in_lines ? rows
                                                                    : g_array_set_size(rows, 0);
}
