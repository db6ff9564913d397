/* The call tree, from the roots down. */
#include "report/outline.h"
#include "view/costs.h"

/* A stray sample in a library is no reason for a row, and would hide one that is. */
static void drop_slight_reasons(GArray *rows, const struct view *view)
{
    for (uint32_t i = 0; i < rows->len && !view->options->has_floor; i++) {
        struct row *row = ROW_AT(rows, i);
        if (view_percent(view, row->attribution.folded) < 1 &&
            row->attribution.folded.weight < row->total.weight / 10)
            memset(row->attribution.callees, 0, sizeof row->attribution.callees);
    }
}

/* A line that calls back through a library names it, even if none of the time is the library's. */
static void name_callbacks(GArray *rows, const struct view *view, const struct amount *totals,
                           const uint32_t *own_row)
{
    g_autofree uint64_t *heaviest_ns = g_new0(uint64_t, rows->len);
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++) {
        const struct view_node *node = VIEW_AT(view, node, i);
        if (node->via == NO_INDEX || own_row[i] == NO_INDEX || own_row[node->parent] == NO_INDEX)
            continue;
        uint32_t row = own_row[node->parent];
        struct attribution *attribution = &ROW_AT(rows, row)->attribution;
        if (attribution->callees[0].entered.weight || totals[i].weight <= heaviest_ns[row])
            continue;
        heaviest_ns[row] = totals[i].weight;
        attribution->callees[0].entered.name = attribution_name(view, node->via);
    }
}

GArray *tree_rows(const struct view *view)
{
    g_autofree struct amount *totals = totals_of_nodes(view);
    struct tree tree = {VIEW_AT(view, node, 0), totals, VIEW_COUNT(view, node)};
    struct placement placement;
    GArray *rows = outline_rows(view, &tree, &placement);
    rows_explain(rows, view, placement.own_row);
    drop_slight_reasons(rows, view);
    name_callbacks(rows, view, totals, placement.own_row);
    rows_spread(rows, view, placement.row_of_node);
    g_free(placement.row_of_node);
    g_free(placement.own_row);
    return rows;
}
