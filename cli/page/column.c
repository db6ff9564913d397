#include "cli/page/column.h"

#include "cli/export/gzip.h"

void column_add(struct column *column, uint64_t value)
{
    uint64_t previous = column->previous;
    column->previous = value;
    if (column->differences)
        value = value >= previous ? (value - previous) * 2 : (previous - value) * 2 - 1;
    if (!column->varints)
        column->varints = g_string_new(NULL);
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(column->varints, (char)(value | 0x80));
    g_string_append_c(column->varints, (char)value);
    column->count++;
}

void column_put(json_stream *json, const char *key, struct column *column)
{
    g_autoptr(GString) varints = g_steal_pointer(&column->varints) ?: g_string_new(NULL);
    size_t size;
    g_autofree uint8_t *deflated = deflate_text(varints, FRAMING_ZLIB, &size);
    g_autofree char *base64 = g_base64_encode(deflated, size);
    g_autofree char *quoted = g_strconcat("\"", base64, "\"", NULL);
    json_open_object(json, key);
    json_put_integer(json, "count", column->count);
    json_put_bool(json, "differences", column->differences);
    json_put_literal(json, "bytes", quoted);
    json_close(json);
}
