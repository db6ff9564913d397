#include "cli/live/hot_table.h"

#include "profile/compare.h"
#include "symbols/sources.h"
#include "view/attribution.h"
#include "view/costs.h"

enum { FIGURES_WIDTH = 16, PLACE_WIDTH_MAX = 32, NAME_WIDTH_MAX = 40, SOURCE_WIDTH_MIN = 12 };

struct hot_row {
    uint32_t frame;
    struct amount own, total;
    char *place, *name, *bracket; /* safe for the terminal */
};

static int hottest_first(const void *left, const void *right)
{
    const struct hot_row *a = left, *b = right;
    return DESCENDING(a->own.weight, b->own.weight);
}

static void row_clear(void *row)
{
    g_free(((struct hot_row *)row)->place);
    g_free(((struct hot_row *)row)->name);
    g_free(((struct hot_row *)row)->bracket);
}

static GArray *hot_rows(const struct view *view, unsigned most)
{
    GArray *rows = g_array_new(false, false, sizeof(struct hot_row));
    g_array_set_clear_func(rows, row_clear);
    g_autofree struct cost *costs = costs_by_key(view, NULL, VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        struct hot_row row = {.frame = i, .own = cost_own(&costs[i]), .total = costs[i].total};
        if (row.own.samples)
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, hottest_first);
    return g_array_set_size(rows, MIN(rows->len, most));
}

static void label(struct hot_row *row, const struct view *view, const struct attribution *why,
                  const struct text_style *style)
{
    const struct view_frame *frame = VIEW_AT(view, frame, row->frame);
    struct attribution_part callee = why->callees[0].entered;
    g_autofree char *place = frame->line ? g_strdup_printf("%s:%u", frame->short_path, frame->line)
                                         : g_strdup(frame->short_path ?: "");
    g_autofree char *name =
        callee.name && callee.weight > row->own.weight / 2
            ? g_strconcat(frame->name, text_glyph(style, " → ", " -> "), callee.name, NULL)
            : g_strdup(frame->name);
    row->place = text_safe(place, style->utf8);
    row->name = text_safe(name, style->utf8);
    row->bracket = attribution_bracket(why, false);
}

static void label_all(GArray *rows, const struct view *view, const struct text_style *style)
{
    g_autofree uint32_t *row_of_frame = index_array_new(VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < rows->len; i++)
        row_of_frame[g_array_index(rows, struct hot_row, i).frame] = i;
    g_autofree uint32_t *row_of_node = keys_of_nodes(view, row_of_frame);
    g_autofree struct attribution *attributions =
        attributions_by_node_key(view, row_of_node, rows->len);
    for (uint32_t i = 0; i < rows->len; i++)
        label(&g_array_index(rows, struct hot_row, i), view, &attributions[i], style);
}

static void pad_to(GString *line, int column)
{
    text_append_left(line, "", MAX(column - text_width(line->str), 0));
}

static void append_source(GString *line, const char *source, const struct text_style *style)
{
    int room = style->width ? style->width - text_width(line->str) : G_MAXINT;
    if (!source || room < SOURCE_WIDTH_MIN)
        return;
    g_autofree char *safe = g_strstrip(text_safe(source, style->utf8));
    g_string_append(line, text_ink(style, INK_DIM));
    text_append_cut(line, safe, room, style);
    g_string_append(line, text_ink(style, INK_PLAIN));
}

void hot_table_append(GString *out, const struct view *view, const struct text_style *style,
                      unsigned rows)
{
    g_autoptr(GArray) table = hot_rows(view, rows);
    label_all(table, view, style);
    struct hot_row *first = (void *)table->data, *end = first + table->len;
    int place_width = 0, name_width = 0;
    for (struct hot_row *row = first; row < end; row++) {
        place_width = MAX(place_width, text_width(row->place));
        name_width = MAX(name_width, text_width(row->name));
    }
    if (style->width) {
        int room = MAX(style->width - FIGURES_WIDTH - 2, 2);
        place_width = MIN(place_width, MIN(PLACE_WIDTH_MAX, room / 2));
        name_width = MIN(name_width, MIN(place_width ? NAME_WIDTH_MAX : room, room - place_width));
    }

    g_autoptr(Sources) sources = view_options_sources(view->options, view->profile);
    g_string_append_printf(out, "%s   own   total%s\n", text_ink(style, INK_BOLD),
                           text_ink(style, INK_PLAIN));
    for (const struct hot_row *row = first; row < end; row++) {
        const struct view_frame *frame = VIEW_AT(view, frame, row->frame);
        double own = view_percent(view, row->own);
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%s%5.1f%%%s  %5.1f%%  ", text_ink(style, text_heat(own)), own,
                        text_ink(style, INK_PLAIN), view_percent(view, row->total));
        text_append_tail(line, row->place, place_width, style);
        pad_to(line, FIGURES_WIDTH + place_width + (place_width ? 2 : 0));
        text_append_cut(line, row->name, name_width, style);
        pad_to(line, FIGURES_WIDTH + place_width + name_width + 4);
        if (*row->bracket &&
            (!style->width || text_width(line->str) + text_width(row->bracket) <= style->width)) {
            text_append_inked(line, row->bracket, INK_YELLOW, style);
            g_string_append(line, "  ");
        }
        append_source(line, sources_line(sources, frame->file, frame->line), style);
        g_string_append_printf(out, "%s\n", g_strchomp(line->str));
    }
}
