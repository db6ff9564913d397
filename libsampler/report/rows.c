#include "report/rows.h"

#include "profile/compare.h"
#include "view/distinct_names.h"

GArray *rows_create(void)
{
    return g_array_new(false, false, sizeof(struct row));
}

uint32_t rows_add(GArray *rows, struct row row)
{
    g_array_append_val(rows, row);
    return rows->len - 1;
}

void rows_explain(GArray *rows, const struct view *view, const uint32_t *row_of_node)
{
    g_autofree struct attribution *attributions =
        attributions_by_node_key(view, row_of_node, rows->len);
    for (uint32_t i = 0; i < rows->len; i++)
        ROW_AT(rows, i)->attribution = attributions[i];
}

GHashTable *rows_distinct_names(const struct view *view, const GArray *rows)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    g_autofree bool *listed = g_new0(bool, VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct row *row = ROW_AT(rows, i);
        if ((row->kind == ROW_FRAME || row->kind == ROW_FUNCTION) && !listed[row->frame]) {
            listed[row->frame] = true;
            g_array_append_val(frames, row->frame);
        }
    }
    return distinct_names(view, frames);
}

const char *row_name(const struct view *view, const struct row *row, GHashTable *distinct)
{
    const char *name = g_hash_table_lookup(distinct, GUINT_TO_POINTER(row->frame));
    return name ? name : VIEW_AT(view, frame, row->frame)->name;
}

struct ordering ordering_of(const struct view *view, enum view_order usual)
{
    return (struct ordering){view,
                             view->options->order == ORDER_AUTO ? usual : view->options->order};
}

static int heavier_first(struct amount a, struct amount b)
{
    return DESCENDING(a.weight, b.weight);
}

static int compare_sources(const struct view_frame *a, const struct view_frame *b)
{
    int order = g_strcmp0(a->short_path, b->short_path);
    return order ? order : ASCENDING(a->line, b->line);
}

int candidates_compare(const void *first, const void *second, void *ordering)
{
    const struct candidate *a = first, *b = second;
    const struct ordering *by = ordering;
    const struct view_frame *frame_a = VIEW_AT(by->view, frame, a->frame);
    const struct view_frame *frame_b = VIEW_AT(by->view, frame, b->frame);
    int order = by->order == ORDER_SELF     ? heavier_first(a->own, b->own)
                : by->order == ORDER_NAME   ? strcmp(frame_a->name, frame_b->name)
                : by->order == ORDER_SOURCE ? compare_sources(frame_a, frame_b)
                                            : 0;
    order = order ? order : heavier_first(a->total, b->total);
    order = order ? order : compare_sources(frame_a, frame_b);
    return order ? order : strcmp(frame_a->full_name, frame_b->full_name);
}

bool row_may_show(const struct view *view, uint32_t frame, struct amount total,
                  struct amount parent)
{
    if (!view->options->has_floor && VIEW_AT(view, frame, frame)->kind == FRAME_GROUP)
        return true;
    return !view_is_below_floor(view, total, parent);
}

void candidates_choose(GArray *candidates, const struct view *view, enum view_order weighed_by,
                       uint32_t limit)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < candidates->len; i++) {
        struct candidate candidate = g_array_index(candidates, struct candidate, i);
        if (row_may_show(view, candidate.frame, candidate.total, view->total))
            g_array_index(candidates, struct candidate, kept++) = candidate;
    }
    g_array_set_size(candidates, kept);
    struct ordering ordering = ordering_of(view, weighed_by);
    if (!view->options->has_floor && kept > limit) {
        struct ordering by_weight = {view,
                                     ordering.order == ORDER_TOTAL ? ORDER_TOTAL : weighed_by};
        g_array_sort_with_data(candidates, candidates_compare, &by_weight);
        g_array_set_size(candidates, limit);
    }
    g_array_sort_with_data(candidates, candidates_compare, &ordering);
}

uint32_t *groups_of_nodes(const struct view *view)
{
    uint32_t *groups = index_array_new(VIEW_COUNT(view, node));
    for (uint32_t i = 0; view->options->by != BY_NOTHING && i < VIEW_COUNT(view, node); i++) {
        const struct view_node *node = VIEW_AT(view, node, i);
        groups[i] = node->parent == NO_INDEX ? node->frame : groups[node->parent];
    }
    return groups;
}
