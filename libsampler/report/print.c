#include "report/print.h"

enum { NO_WIDTH_LIMIT = 1 << 28 };

void line_print(GString *line, FILE *out)
{
    while (line->len && line->str[line->len - 1] == ' ')
        g_string_truncate(line, line->len - 1);
    g_string_append_c(line, '\n');
    fwrite(line->str, 1, line->len, out);
    g_string_truncate(line, 0);
}

void sentence_print(const char *text, enum ink ink, const struct text_style *style, FILE *out)
{
    if (!text || !out)
        return;
    g_autofree char *safe = text_safe(text, style->utf8);
    g_autoptr(GString) wrapped = g_string_new(NULL);
    text_append_wrapped(wrapped, safe, style->width);
    g_autoptr(GString) line = g_string_new(NULL);
    text_append_inked(line, wrapped->str, ink, style);
    line_print(line, out);
}

struct text_style report_style(const struct view_options *options, const struct text_style *style)
{
    struct text_style fitted = *style;
    if (options->width)
        fitted.width = options->width;
    else if (style->width <= 0 || options->full_names)
        fitted.width = NO_WIDTH_LIMIT;
    return fitted;
}
