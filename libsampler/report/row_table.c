#include "report/row_table.h"

#include "report/label.h"
#include "report/print.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEVEL_WIDTH = 3,
    LEAST_LEVELS = 3,
    MOST_LEVELS = 24,
    LEAST_LABEL_WIDTH = 32,
};

/* A share of the samples differs notably from one of the time by this many points, and this part.
 */
static const double NOTABLE_POINTS = 2, NOTABLE_RATIO = 0.1;

enum column {
    COLUMN_TOTAL,
    COLUMN_SELF,
    COLUMN_FOLDED,
    COLUMN_TOTAL_PERCENT,
    COLUMN_OWN_PERCENT,
    COLUMN_ERROR, /* this and the rest are left out if they are blank */
    COLUMN_TIME,
    COLUMN_MIN,
    COLUMN_MEAN,
    COLUMN_MAX,
    COLUMN_MAX_RANK,
    COLUMNS
};

struct table {
    const struct view *view;
    const struct text_style *style;
    const GArray *rows;
    GHashTable *names;
    enum column columns[COLUMNS];
    int widths[COLUMNS]; /* by enum column */
    int column_count, label_width;
    bool shows_time;
};

static bool is_flat(const struct table *table)
{
    return table->view->options->layout == LAYOUT_FLAT;
}

static const char *column_title(const struct table *table, enum column column)
{
    static const char *const titles[COLUMNS] = {"total", "self", "lib",  "%",   "%",   "error",
                                                "time",  "min",  "mean", "max", "rank"};
    return column == COLUMN_TOTAL_PERCENT && is_flat(table) ? "total%" : titles[column];
}

static struct figure count_cell(uint64_t samples, bool show_zero)
{
    struct figure figure = {0};
    if (samples || show_zero)
        g_snprintf(figure.text, sizeof figure.text, "%" PRIu64, samples);
    return figure;
}

/* Time is shown as a count of samples. */
static struct figure amount_cell(const struct table *table, struct amount amount, bool show_zero)
{
    if (table->view->measure == MEASURE_TIME || (!amount.samples && !show_zero))
        return count_cell(amount.samples, show_zero);
    return text_amount(view_unit(table->view), amount.weight);
}

static struct amount ranked_amount(const struct table *table, const struct row *row)
{
    return is_flat(table) ? row_own(row) : row->total;
}

/* Some samples stand for more time than others. Where that shows, percentages would look wrong. */
static bool counts_mislead(const struct table *table)
{
    const struct view *view = table->view;
    for (uint32_t i = 0; view->measure == MEASURE_TIME && i < table->rows->len; i++) {
        struct amount amount = ranked_amount(table, ROW_AT(table->rows, i));
        double by_time = view_percent(view, amount);
        double by_count = 100.0 * amount.samples / view->total.samples;
        if (fabs(by_time - by_count) >= MAX(NOTABLE_POINTS, NOTABLE_RATIO * by_time))
            return true;
    }
    return false;
}

static struct figure cell(const struct table *table, const struct row *row, enum column column)
{
    static const struct figure blank;
    /* The totals of a flat list's small rows overlap, so only their own time can be summed. */
    bool has_total = !is_flat(table) || row->kind != ROW_MORE || !row_own(row).samples;
    if (column >= COLUMN_MIN && !row->spread.known)
        return blank;
    switch (column) {
    case COLUMN_TOTAL:
        return has_total ? amount_cell(table, row->total, true) : blank;
    case COLUMN_SELF:
        return amount_cell(table, row->attribution.self, false);
    case COLUMN_FOLDED:
        return amount_cell(table, row->attribution.folded, false);
    case COLUMN_TOTAL_PERCENT:
        return has_total ? text_decimal(view_percent(table->view, row->total), 1) : blank;
    case COLUMN_OWN_PERCENT:
        return row_own(row).samples ? text_decimal(view_percent(table->view, row_own(row)), 1)
                                    : blank;
    case COLUMN_ERROR: {
        struct amount ranked = ranked_amount(table, row);
        return text_error(amount_error(ranked), ranked.weight, table->style);
    }
    case COLUMN_TIME:
        return table->shows_time && ranked_amount(table, row).weight
                   ? text_duration(ranked_amount(table, row).weight)
                   : blank;
    case COLUMN_MIN:
        return text_amount(view_unit(table->view), row->spread.min_ns);
    case COLUMN_MEAN:
        return text_amount(view_unit(table->view), row->spread.mean_ns);
    case COLUMN_MAX:
        return text_amount(view_unit(table->view), row->spread.max_ns);
    default:
        return count_cell(row->spread.max_rank, true);
    }
}

static void add_column(struct table *table, enum column column)
{
    bool is_optional = column >= COLUMN_ERROR;
    int width = 0;
    for (uint32_t i = 0; i < table->rows->len; i++)
        width = MAX(width, text_width(cell(table, ROW_AT(table->rows, i), column).text));
    if ((is_optional && width == 0) || (column == COLUMN_FOLDED && !table->view->folded))
        return;
    width = MAX(width, (int)strlen(column_title(table, column)));
    bool is_roomy = table->style->width >= 100;
    width = MAX(width + (is_optional || table->view->measure != MEASURE_TIME ? 2 : 1),
                is_roomy ? 7 : 0) -
            (is_roomy && !table->column_count);
    table->columns[table->column_count++] = column;
    table->widths[column] = width;
    table->label_width -= width;
}

static void choose_columns(struct table *table)
{
    static const enum column of_tree[] = {COLUMN_TOTAL, COLUMN_SELF, COLUMN_FOLDED,
                                          COLUMN_TOTAL_PERCENT, COLUMNS};
    static const enum column of_flat[] = {COLUMN_SELF,  COLUMN_FOLDED,        COLUMN_OWN_PERCENT,
                                          COLUMN_TOTAL, COLUMN_TOTAL_PERCENT, COLUMNS};
    table->label_width = table->style->width - 2;
    table->shows_time = counts_mislead(table);
    for (const enum column *column = is_flat(table) ? of_flat : of_tree; *column != COLUMNS;
         column++)
        add_column(table, *column);
    for (enum column column = COLUMN_ERROR; column < COLUMNS; column++)
        add_column(table, column);
}

static void append_cells(GString *line, const struct table *table, const struct row *row)
{
    for (int i = 0; i < table->column_count; i++) {
        enum column column = table->columns[i];
        struct figure figure = cell(table, row, column);
        bool is_headline = column == (is_flat(table) ? COLUMN_OWN_PERCENT : COLUMN_TOTAL_PERCENT);
        enum ink ink = row->kind == ROW_MORE || row->kind == ROW_SKIPPED ? INK_DIM
                       : is_headline ? text_heat(view_percent(table->view, row_own(row)))
                                     : INK_PLAIN;
        text_append_right(line, "", table->widths[column] - text_width(figure.text));
        text_append_inked(line, figure.text, ink, table->style);
    }
    g_string_append(line, "  ");
}

/* A tree too deep for the width starts again from the left, with the levels dropped in front. */
static int append_indent(GString *line, const struct table *table, struct indent indent)
{
    const struct text_style *style = table->style;
    uint32_t most =
        CLAMP((table->label_width - LEAST_LABEL_WIDTH) / LEVEL_WIDTH, LEAST_LEVELS, MOST_LEVELS);
    g_autoptr(GString) lines = g_string_new(NULL);
    uint32_t levels = indent.levels;
    if (levels > most) {
        levels = (levels - most - 1) % (most - 1);
        g_string_printf(lines, "+%u ", indent.levels - levels);
    }
    while (levels-- > 0)
        g_string_append(lines,
                        indent.guides >> levels & 1 ? text_glyph(style, "│  ", "|  ") : "   ");
    if (indent.connector == CONNECT_MIDDLE)
        g_string_append(lines, text_glyph(style, "├─ ", "|- "));
    else if (indent.connector == CONNECT_LAST)
        g_string_append(lines, text_glyph(style, "└─ ", "`- "));
    text_append_inked(line, lines->str, INK_DIM, style);
    return text_width(lines->str);
}

static char *summary_text(const struct table *table, const struct row *row)
{
    if (row->kind == ROW_MORE && row->on_line_above && row->terse) {
        double percent = view_percent(table->view, row->total);
        bool is_whole = row->total.weight == ROW_AT(table->rows, row->parent)->total.weight;
        return g_strdup_printf(percent < 1 || is_whole ? "%s" : "%s %s%%",
                               text_glyph(table->style, "…", "..."), text_decimal(percent, 1).text);
    }
    if (row->kind == ROW_MORE)
        return g_strdup_printf("%s %s more (%s%%)", text_glyph(table->style, "…", "..."),
                               text_count(row->count).text,
                               text_decimal(view_percent(table->view, row->total), 1).text);
    if (row->kind == ROW_SKIPPED)
        return g_strdup_printf("%s through %s calls", text_glyph(table->style, "⋮", ":"),
                               text_count(row->count).text);
    return g_strdup(row->text);
}

/* Code with no source is placed by its module, which goes without saying under the same one. */
static bool repeats_module(const struct table *table, const struct row *row)
{
    const struct row *parent = row->parent == NO_INDEX ? NULL : ROW_AT(table->rows, row->parent);
    if (!parent || parent->kind != ROW_FRAME)
        return false;
    const struct view_frame *frame = VIEW_AT(table->view, frame, row->frame);
    const struct view_frame *above = VIEW_AT(table->view, frame, parent->frame);
    return !frame->file && !above->file && frame->module == above->module;
}

static void append_summary(GString *line, const struct table *table, const char *text, int width)
{
    g_autoptr(GString) fitted = g_string_new(NULL);
    text_append_cut(fitted, text, width, table->style);
    text_append_inked(line, fitted->str, INK_DIM, table->style);
}

/* `more` is the row that ends this one's line, or NULL. */
static void append_label(GString *line, const struct table *table, const struct row *row,
                         const struct row *more, int width)
{
    g_autofree char *sum = more ? summary_text(table, more) : NULL;
    const char *ending = sum;
    /* Where there is no room, an ellipsis must do: the sum is what the columns leave. */
    if (ending && width - 2 - text_width(ending) < LEAST_LABEL_WIDTH)
        ending = text_glyph(table->style, "…", "...");

    struct label label = {table->view, table->style, row, row_name(table->view, row, table->names),
                          repeats_module(table, row)};
    label_append(line, &label, ending ? width - 2 - text_width(ending) : width);
    if (ending) {
        g_string_append(line, "  ");
        append_summary(line, table, ending, table->style->width - text_width(line->str));
    }
}

static void append_row(GString *line, const struct table *table, const struct row *row,
                       const struct row *more)
{
    if (row->kind == ROW_TITLE) {
        g_string_append_c(line, '\n');
        text_append_inked(line, row->text, INK_BOLD, table->style);
        return;
    }
    append_cells(line, table, row);
    int width = table->label_width - append_indent(line, table, row->indent);
    if (row->kind == ROW_FRAME || row->kind == ROW_FUNCTION) {
        append_label(line, table, row, more, width);
    } else {
        g_autofree char *text = summary_text(table, row);
        append_summary(line, table, text, width);
    }
}

void row_table_print(const struct view *view, const GArray *rows, const struct text_style *style,
                     FILE *out)
{
    g_autoptr(GHashTable) names = rows_distinct_names(view, rows);
    struct table table = {.view = view, .style = style, .rows = rows, .names = names};
    choose_columns(&table);
    g_autoptr(GString) line = g_string_new(text_ink(style, INK_DIM));
    for (int i = 0; i < table.column_count; i++)
        text_append_right(line, column_title(&table, table.columns[i]),
                          table.widths[table.columns[i]]);
    g_string_append(line, text_ink(style, INK_PLAIN));
    line_print(line, out);
    for (uint32_t i = 0; i < rows->len && !ferror(out); i++) {
        const struct row *row = ROW_AT(rows, i);
        bool joined = i + 1 < rows->len && row[1].on_line_above;
        append_row(line, &table, row, joined ? &row[1] : NULL);
        i += joined;
        line_print(line, out);
    }
}
