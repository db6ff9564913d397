#include "report/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { COLUMN_GAP = 2, LEAST_NAME_WIDTH = 16 };

static void append_whole(GString *out, uint64_t value)
{
    char digits[24];
    g_string_append_len(out, digits, snprintf(digits, sizeof digits, "%" PRIu64, value));
}

static void append_readable(GString *out, enum cell_kind kind, union cell cell, bool utf8)
{
    switch (kind) {
    case CELL_NAME:
        text_append_safe(out, cell.name ?: "", utf8);
        break;
    case CELL_ID:
        append_whole(out, cell.whole);
        break;
    case CELL_COUNT:
        g_string_append(out, text_count(cell.whole).text);
        break;
    case CELL_BYTES:
        g_string_append(out, text_bytes(cell.whole).text);
        break;
    case CELL_DURATION:
        g_string_append(out, text_duration(cell.whole).text);
        break;
    case CELL_MOMENT:
        g_string_append(out, text_decimal(cell.whole / 1e9, 6).text);
        g_string_append(out, " s");
        break;
    case CELL_ESTIMATE:
        g_string_append(out, isnan(cell.estimate) ? "N/A" : text_duration(cell.estimate).text);
        break;
    }
}

/* Row 0 is the headings. */
static void read_row(const struct sheet *sheet, size_t row, bool utf8, GString **texts)
{
    union cell cells[SHEET_MAX_CELLS];
    if (row)
        sheet->fill_row(sheet->source, row - 1, cells);
    for (unsigned i = 0; i < sheet->column_count; i++) {
        const struct sheet_column *column = &sheet->columns[i];
        g_string_assign(texts[i], row ? "" : column->heading);
        if (row)
            append_readable(texts[i], column->kind, cells[column->cell], utf8);
    }
}

static void align_row(const struct sheet *sheet, GString *const *texts, const int *widths,
                      const struct text_style *style, GString *line)
{
    int used = 0;
    for (unsigned i = 0; i < sheet->column_count; used += widths[i++] + COLUMN_GAP) {
        if (i)
            text_append_left(line, "", COLUMN_GAP);
        if (sheet->columns[i].kind != CELL_NAME)
            text_append_right(line, texts[i]->str, widths[i]);
        else if (i + 1 < sheet->column_count)
            text_append_left(line, texts[i]->str, widths[i]);
        else if (style->width)
            text_append_cut(line, texts[i]->str, MAX(style->width - used, LEAST_NAME_WIDTH), style);
        else
            g_string_append(line, texts[i]->str);
    }
}

static void destroy_text(void *text)
{
    g_string_free(text, true);
}

void sheet_print(const struct sheet *sheet, const struct text_style *style, FILE *out)
{
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(destroy_text);
    while (owner->len < sheet->column_count)
        g_ptr_array_add(owner, g_string_new(NULL));
    GString **texts = (GString **)owner->pdata;

    int widths[SHEET_MAX_CELLS] = {0};
    for (size_t row = 0; row <= sheet->row_count; row++) {
        read_row(sheet, row, style->utf8, texts);
        for (unsigned i = 0; i < sheet->column_count; i++) {
            int width = text_width(texts[i]->str);
            widths[i] = MAX(widths[i], width);
        }
    }

    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t row = 0; row <= sheet->row_count && !ferror(out); row++) {
        read_row(sheet, row, style->utf8, texts);
        g_string_assign(line, row ? "" : text_ink(style, INK_BOLD));
        align_row(sheet, texts, widths, style, line);
        fprintf(out, "%s%s\n", line->str, row ? "" : text_ink(style, INK_PLAIN));
    }
}

static void append_csv_name(GString *out, const char *name)
{
    g_autofree char *safe = text_safe(name ?: "", true);
    char first = safe[strspn(safe, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool quoted = is_formula || strpbrk(safe, ",;\"");
    g_string_append(out, is_formula ? "\"'" : quoted ? "\"" : "");
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

static void append_csv(GString *out, enum cell_kind kind, union cell cell)
{
    if (kind == CELL_NAME)
        append_csv_name(out, cell.name);
    else if (kind == CELL_ESTIMATE)
        g_string_append(out, isnan(cell.estimate) ? "N/A" : text_decimal(cell.estimate, 3).text);
    else
        append_whole(out, cell.whole);
}

void sheet_print_csv(const struct sheet *sheet, FILE *out)
{
    for (unsigned i = 0; i < sheet->column_count; i++)
        fprintf(out, "%s%c", sheet->columns[i].heading, i + 1 < sheet->column_count ? ',' : '\n');

    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t row = 0; row < sheet->row_count && !ferror(out); row++) {
        union cell cells[SHEET_MAX_CELLS];
        sheet->fill_row(sheet->source, row, cells);
        g_string_truncate(line, 0);
        for (unsigned i = 0; i < sheet->column_count; i++) {
            append_csv(line, sheet->columns[i].kind, cells[sheet->columns[i].cell]);
            g_string_append_c(line, i + 1 < sheet->column_count ? ',' : '\n');
        }
        fwrite(line->str, 1, line->len, out);
    }
}
