#include "report/table.h"

struct table_column {
    int width;
    bool aligned_right;
};

struct table {
    struct text_style style;
    GPtrArray *cells; /* the headings first */
    unsigned column_count;
    struct table_column columns[];
};

struct table *table_create(const struct text_style *style, const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", 0);
    unsigned count = g_strv_length(names);
    struct table *table = g_malloc0(sizeof *table + count * sizeof(struct table_column));
    table->style = *style;
    table->cells = g_ptr_array_new_with_free_func(g_free);
    table->column_count = count;
    for (unsigned i = 0; i < count; i++) {
        table->columns[i].aligned_right = names[i][0] == '>';
        table_add(table, "%s", names[i] + table->columns[i].aligned_right);
    }
    return table;
}

void table_destroy(struct table *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void table_add(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *safe = text_safe(text, table->style.utf8);
    struct table_column *column = &table->columns[table->cells->len % table->column_count];
    column->width = MAX(column->width, text_width(safe));
    g_ptr_array_add(table->cells, safe);
}

void table_print(const struct table *table, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < table->cells->len; i++) {
        const struct table_column *column = &table->columns[i % table->column_count];
        bool last = (i + 1) % table->column_count == 0;
        g_string_append(line, "  ");
        if (column->aligned_right)
            text_append_right(line, table->cells->pdata[i], column->width);
        else
            text_append_left(line, table->cells->pdata[i], last ? 0 : column->width);
        if (!last)
            continue;
        if (i < table->column_count)
            fprintf(out, "%s%s%s\n", text_ink(&table->style, INK_DIM), line->str,
                    text_ink(&table->style, INK_PLAIN));
        else
            fprintf(out, "%s\n", line->str);
        g_string_truncate(line, 0);
    }
}
