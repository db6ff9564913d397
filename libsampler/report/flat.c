/* --flat: lines by their own time, whoever called them. */
#include "report/rows.h"
#include "view/costs.h"
#include "view/numbering.h"

enum { LEAST_ROWS_OF_GROUP = 4 };

struct flat {
    const struct view *view;
    GArray *rows;
    uint32_t *row_of_key;
};

static GArray *candidates_create(void)
{
    return g_array_new(false, false, sizeof(struct candidate));
}

/* Rows for the chosen candidates, and one for the rest. */
static void add_list(struct flat *flat, GArray *lines, uint32_t parent, uint32_t limit)
{
    uint32_t count = lines->len;
    g_autoptr(GArray) chosen = g_array_copy(lines);
    candidates_choose(chosen, flat->view, ORDER_SELF, limit);
    struct row row = {.parent = parent};
    for (uint32_t i = 0; i < chosen->len; i++) {
        const struct candidate *line = &g_array_index(chosen, struct candidate, i);
        row.frame = line->frame;
        row.total = line->total;
        if (parent != NO_INDEX)
            row.indent.connector = i + 1 < count ? CONNECT_MIDDLE : CONNECT_LAST;
        flat->row_of_key[line->id] = rows_add(flat->rows, row);
    }
    if (chosen->len == count)
        return;
    struct row more = {.kind = ROW_MORE, .count = count - chosen->len, .parent = parent};
    more.indent.connector = parent == NO_INDEX ? CONNECT_NONE : CONNECT_LAST;
    for (uint32_t i = 0; i < count; i++) {
        const struct candidate *line = &g_array_index(lines, struct candidate, i);
        if (flat->row_of_key[line->id] == NO_INDEX) {
            flat->row_of_key[line->id] = flat->rows->len;
            amount_add(&more.total, line->own);
        }
    }
    rows_add(flat->rows, more);
}

static void add_groups(struct flat *flat, GArray *groups, GHashTable *lines_of_group)
{
    const struct view *view = flat->view;
    struct row more = {
        .kind = ROW_MORE, .count = groups->len, .parent = NO_INDEX, .total = view->total};
    candidates_choose(groups, view, ORDER_TOTAL, SCREEN_ROWS / LEAST_ROWS_OF_GROUP);
    for (uint32_t i = 0; i < groups->len; i++) {
        const struct candidate *group = &g_array_index(groups, struct candidate, i);
        uint32_t row = rows_add(
            flat->rows,
            (struct row){.frame = group->frame, .parent = NO_INDEX, .total = group->total});
        add_list(flat, g_hash_table_lookup(lines_of_group, GUINT_TO_POINTER(group->frame)), row,
                 MAX(LEAST_ROWS_OF_GROUP, SCREEN_ROWS / groups->len) - 2);
        more.count--;
        amount_subtract(&more.total, group->total);
    }
    if (more.count)
        rows_add(flat->rows, more);
}

/* Turns each node's key into its row, and fills the rows in. */
static void finish(struct flat *flat, uint32_t *key_of_node)
{
    for (uint32_t i = 0; i < VIEW_COUNT(flat->view, node); i++)
        key_of_node[i] = flat->row_of_key[key_of_node[i]];
    rows_explain(flat->rows, flat->view, key_of_node);
    rows_spread(flat->rows, flat->view, key_of_node);
}

GArray *flat_rows(const struct view *view)
{
    g_auto(numbering) keys = {0};
    g_autofree uint32_t *key_of_node = groups_of_nodes(view);
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++)
        key_of_node[i] =
            number_of(&keys, key_of_pair(key_of_node[i], VIEW_AT(view, node, i)->frame));
    g_autofree struct cost *costs = costs_by_node_key(view, key_of_node, keys.count);

    g_autoptr(GArray) groups = candidates_create();
    g_autoptr(GHashTable) lines_of_group =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t key = 0; key < keys.count; key++) {
        uint32_t group = numbered_pair(&keys, key).high, frame = numbered_pair(&keys, key).low;
        struct candidate line = {key, frame, costs[key].total, cost_own(&costs[key])};
        if (!g_hash_table_contains(lines_of_group, GUINT_TO_POINTER(group)))
            g_hash_table_insert(lines_of_group, GUINT_TO_POINTER(group), candidates_create());
        GArray *list =
            frame == group ? groups : g_hash_table_lookup(lines_of_group, GUINT_TO_POINTER(group));
        /* A group has few rows, too few for lines that only call others. */
        if (group == NO_INDEX || frame == group || line.own.samples || line.own.weight ||
            view->options->has_floor)
            g_array_append_val(list, line);
    }

    g_autofree uint32_t *row_of_key = index_array_new(keys.count);
    struct flat flat = {view, rows_create(), row_of_key};
    if (groups->len)
        add_groups(&flat, groups, lines_of_group);
    else
        add_list(&flat, g_hash_table_lookup(lines_of_group, GUINT_TO_POINTER(NO_INDEX)), NO_INDEX,
                 SCREEN_ROWS - 1);
    finish(&flat, key_of_node);
    return flat.rows;
}
