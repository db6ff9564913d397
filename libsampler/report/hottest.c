/* The end of a report: the hottest lines, with their source text and their reasons. */
#include "report/heap_report.h"
#include "report/label.h"
#include "report/print.h"
#include "report/row_table.h"
#include "view/names/paths.h"

enum { PERCENT_WIDTH = 7, BYTES_WIDTH = 8, GAP = 2, LEAST_TEXT_WIDTH = 24, MOST_TEXT_WIDTH = 120 };

struct hot_list {
    const struct view *view;
    struct sources *sources;
    GHashTable *names;
    const struct text_style *style;
    int place_width, amount_width, error_width;
    bool basenames;
    FILE *out;
};

static char *place_of(const struct hot_list *list, const struct row *row)
{
    g_autofree char *place =
        label_place(list->view, row->frame, row->kind == ROW_FRAME, list->style->utf8);
    return g_strdup(list->basenames ? path_basename(place) : place);
}

static void measure_places(struct hot_list *list, const GArray *rows)
{
    list->place_width = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        g_autofree char *place = place_of(list, ROW_AT(rows, i));
        list->place_width = MAX(list->place_width, text_width(place));
    }
}

/* The source line, or failing that the function. A line that may not be the one that ran is not
 * shown. */
static char *text_of(const struct hot_list *list, const struct row *row)
{
    const struct view_frame *frame = VIEW_AT(list->view, frame, row->frame);
    const struct source_file *file = frame->file && frame->line && row->kind == ROW_FRAME
                                         ? sources_file(list->sources, frame->file)
                                         : NULL;
    const char *source = file ? sources_line(list->sources, frame->file, frame->line) : NULL;
    if (source) {
        char *text = g_strstrip(text_safe(source, list->style->utf8));
        if (*text)
            return text;
        g_free(text);
    }
    GString *text = g_string_new(NULL);
    text_append_safe(text, row_name(list->view, row, list->names), list->style->utf8);
    if (row->text) {
        g_string_append(text, "  under ");
        text_append_safe(text, row->text, list->style->utf8);
    }
    if (file && (file->state == SOURCE_NEWER || file->state == SOURCE_CHANGED))
        g_string_append_printf(text, " (the file %s)", source_state_describe(file->state));
    return g_string_free(text, false);
}

/* "40% from dictobject.c:2381 dict_dealloc" */
static char *describe_caller(const struct hot_list *list, const struct row *row,
                             struct helper_caller caller)
{
    bool utf8 = list->style->utf8;
    g_autofree char *place = label_place(list->view, caller.frame, true, utf8);
    GString *text = g_string_new(NULL);
    double share = 100.0 * caller.weight / row->total.weight;
    if (share < 95)
        g_string_append_printf(text, "%.0f%% ", share);
    g_string_append_printf(text, "from %s%s", path_basename(place), *place ? " " : "");
    text_append_safe(text, VIEW_AT(list->view, frame, caller.frame)->name, utf8);
    return g_string_free(text, false);
}

static void append_caller(GString *out, const struct hot_list *list, const struct row *row,
                          int width)
{
    if (!row->callers[0].weight)
        return;
    g_autofree char *text = describe_caller(list, row, row->callers[0]);
    if (text_width(text) + GAP > width)
        return;
    g_string_append(out, out->len && out->str[out->len - 1] != ' ' ? "  " : "");
    text_append_inked(out, text, INK_DIM, list->style);
}

static void append_reason(GString *out, const struct hot_list *list, const struct row *row,
                          int width)
{
    g_autofree char *states = label_states(list->view, row);
    if (*states && text_width(states) <= width) {
        text_append_inked(out, states, INK_YELLOW, list->style);
        g_string_append(out, "  ");
    }
    if (row->allocations)
        g_string_append_printf(out, "%s call%s  ", text_count(row->allocations).text,
                               text_plural(row->allocations));
    /* A little library time is not why the line is hot. */
    if (row->attribution.folded.weight >= row->total.weight / 10)
        attribution_append_causes(out, &row->attribution, width - text_width(out->str),
                                  list->style);
    if (!measure_is_heap(list->view->measure))
        append_caller(out, list, row, width - text_width(out->str));
}

static void print_below(const struct hot_list *list, const char *text, int indent)
{
    g_autoptr(GString) line = g_string_new(NULL);
    text_append_left(line, "", indent);
    text_append_cut(line, text, list->style->width - indent, list->style);
    line_print(line, list->out);
}

/* One xmalloc may have all of the heap, and then its callers are the answer. */
static void print_callers(const struct hot_list *list, const struct row *row, int indent)
{
    for (int i = 0; i < HELPER_CALLERS; i++) {
        if (row->callers[i].weight <= (i ? row->total.weight / 20 : 0))
            return;
        g_autofree char *text = describe_caller(list, row, row->callers[i]);
        print_below(list, text, indent);
    }
}

static void print_spread(const struct hot_list *list, const struct spread *spread, int indent)
{
    enum measure_unit unit = view_unit(list->view);
    g_autofree char *text =
        g_strdup_printf("min %s, mean %s, max %s (rank %d)", text_amount(unit, spread->min_ns).text,
                        text_amount(unit, spread->mean_ns).text,
                        text_amount(unit, spread->max_ns).text, spread->max_rank);
    print_below(list, text, indent);
}

static struct figure error_of(const struct hot_list *list, const struct row *row)
{
    return text_error(amount_error(row->total), row->total.weight, list->style);
}

/* A share says enough of time; other measures come with their amount and its error. */
static void measure_amounts(struct hot_list *list, const GArray *rows)
{
    for (uint32_t i = 0; list->view->measure != MEASURE_TIME && i < rows->len; i++) {
        const struct row *row = ROW_AT(rows, i);
        struct figure amount = text_amount(view_unit(list->view), row->total.weight);
        int error_width = text_width(error_of(list, row).text);
        list->amount_width =
            MAX(list->amount_width, MAX(text_width(amount.text), BYTES_WIDTH) + GAP);
        list->error_width = MAX(list->error_width, error_width ? error_width + 1 : 0);
    }
}

static void append_amount(GString *line, const struct hot_list *list, const struct row *row)
{
    if (!list->amount_width)
        return;
    text_append_right(line, text_amount(view_unit(list->view), row->total.weight).text,
                      list->amount_width);
    g_string_append(line, text_ink(list->style, INK_DIM));
    text_append_right(line, error_of(list, row).text, list->error_width);
    g_string_append(line, text_ink(list->style, INK_PLAIN));
}

static void print_row(const struct hot_list *list, const struct row *row)
{
    const struct text_style *style = list->style;
    double percent = view_percent(list->view, row->total);
    g_autofree char *share = g_strconcat(text_decimal(percent, 1).text, "%", NULL);
    g_autofree char *place = place_of(list, row);
    g_autofree char *text = text_of(list, row);
    g_autoptr(GString) line = g_string_new(NULL);
    text_append_right(line, "", PERCENT_WIDTH - strlen(share));
    text_append_inked(line, share, text_heat(percent), style);
    append_amount(line, list, row);
    g_string_append(line, "  ");
    text_append_inked(line, place, INK_CYAN, style);
    text_append_left(line, "", *place ? list->place_width - text_width(place) + GAP + 1 : 0);
    int indent = text_width(line->str);
    text_append_cut(line, text, MIN(style->width - indent, MOST_TEXT_WIDTH), style);

    if (style->width - indent < 2 * LEAST_TEXT_WIDTH)
        indent = PERCENT_WIDTH + 2 * GAP;
    g_autoptr(GString) reason = g_string_new(NULL);
    append_reason(reason, list, row, style->width - indent);
    if (reason->len && text_width(line->str) + GAP + text_width(reason->str) > style->width) {
        line_print(line, list->out);
        text_append_left(line, "", indent - GAP);
    }
    g_string_append_printf(line, "  %s", reason->str);
    line_print(line, list->out);
    if (measure_is_heap(list->view->measure))
        print_callers(list, row, indent);
    if (row->spread.known)
        print_spread(list, &row->spread, indent);
}

void hottest_print_rows(const struct view *view, const GArray *rows, struct sources *sources,
                        const struct text_style *style, FILE *out)
{
    g_autoptr(GHashTable) names = rows_distinct_names(view, rows);
    struct hot_list list = {
        .view = view, .names = names, .sources = sources, .style = style, .out = out};
    measure_places(&list, rows);
    measure_amounts(&list, rows);
    if (PERCENT_WIDTH + list.amount_width + list.error_width + 2 * GAP + list.place_width +
            2 * LEAST_TEXT_WIDTH >
        style->width) {
        list.basenames = true;
        measure_places(&list, rows);
    }
    for (uint32_t i = 0; i < rows->len; i++)
        print_row(&list, ROW_AT(rows, i));
}

void hottest_print(const struct view *view, const GArray *rows, struct sources *sources,
                   const struct text_style *style, FILE *out)
{
    bool has_lines = false;
    for (uint32_t i = 0; i < rows->len; i++)
        has_lines |= ROW_AT(rows, i)->kind == ROW_FRAME &&
                     VIEW_AT(view, frame, ROW_AT(rows, i)->frame)->line != 0;
    g_autofree char *title = measure_is_heap(view->measure)
                                 ? heap_list_title(view, has_lines)
                                 : g_strdup(has_lines ? "Hottest lines" : "Hottest functions");
    fprintf(out, "\n%s%s%s\n", text_ink(style, INK_BOLD), title, text_ink(style, INK_PLAIN));
    hottest_print_rows(view, rows, sources, style, out);
}
