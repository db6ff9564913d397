/* Chooses the hottest lines: those with most time of their own, whoever called them. */
#include "report/rows.h"
#include "view/costs.h"
#include "view/numbering.h"
#include "view/ownership.h"

enum { HOTTEST_ROWS = 5 };

/* One line may be in several functions: a template's instances, or a lambda and its parent. */
static struct key place_of(const struct view_frame *frame, uint32_t index)
{
    return frame->file && frame->line ? (struct key){frame->file, NULL, frame->line}
                                      : (struct key){.number = index};
}

static const char *nearest_name(const struct view *view, uint32_t node)
{
    for (; node != NO_INDEX; node = VIEW_AT(view, node, node)->parent) {
        const struct view_frame *frame = VIEW_AT(view, frame, VIEW_AT(view, node, node)->frame);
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

GArray *hottest_rows(const struct view *view)
{
    g_auto(numbering) places = {0};
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct candidate));
    g_autofree uint32_t *place_of_frame = index_array_new(VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t frame = VIEW_AT(view, node, trace->node)->frame, *place = &place_of_frame[frame];
        if (VIEW_AT(view, frame, frame)->kind != FRAME_CODE)
            continue;
        if (*place == NO_INDEX)
            *place = number_of(&places, place_of(VIEW_AT(view, frame, frame), frame));
        if (*place == lines->len)
            g_array_append_val(lines, ((struct candidate){.id = *place, .frame = frame}));
        amount_add(&g_array_index(lines, struct candidate, *place).total, trace->amount);
    }
    g_array_sort_with_data(lines, candidates_compare, &(struct ordering){view, ORDER_TOTAL});

    GArray *rows = rows_create();
    g_autofree uint32_t *row_of_place = index_array_new(places.count);
    for (uint32_t i = 0; i < MIN(lines->len, HOTTEST_ROWS); i++) {
        const struct candidate *line = &g_array_index(lines, struct candidate, i);
        if (view_is_below_floor(view, line->total, view->total) && (i || view->options->has_floor))
            break;
        row_of_place[line->id] = rows_add(
            rows, (struct row){.frame = line->frame, .parent = NO_INDEX, .total = line->total});
    }
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        if (place_of_frame[i] != NO_INDEX)
            place_of_frame[i] = row_of_place[place_of_frame[i]];
    g_autofree uint32_t *row_of_node = keys_of_nodes(view, place_of_frame);
    rows_explain(rows, view, row_of_node);
    name_surroundings(rows, view, row_of_node);
    rows_spread(rows, view, row_of_node);
    return rows;
}
