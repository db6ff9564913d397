#include "cli/export/json_stream.h"

#include "cli/export/labels.h"

#include <jansson.h>
#include <stdlib.h>

json_stream json_stream_start(FILE *out)
{
    return (json_stream){
        .out = out,
        .closers = g_string_new(NULL),
        .encoded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

void json_stream_end(json_stream *json)
{
    while (json->closers->len)
        json_close(json);
    putc_unlocked('\n', json->out);
    g_string_free(json->closers, true);
    g_hash_table_unref(json->encoded);
}

/* Keys are a few bytes long, and putc_unlocked is inline where fputs is a call. */
static void emit(json_stream *json, const char *text)
{
    for (; *text; text++)
        putc_unlocked(*text, json->out);
}

static void begin_value(json_stream *json, const char *key)
{
    if (json->needs_comma)
        putc_unlocked(',', json->out);
    json->needs_comma = true;
    if (key) {
        putc_unlocked('"', json->out);
        emit(json, key);
        emit(json, "\":");
    }
}

static void open_value(json_stream *json, const char *key, const char brackets[2])
{
    begin_value(json, key);
    putc_unlocked(brackets[0], json->out);
    g_string_append_c(json->closers, brackets[1]);
    json->needs_comma = false;
}

void json_open_object(json_stream *json, const char *key)
{
    if (!key && json->needs_comma) {
        emit(json, ",\n"); /* one record a line, for grep and for editors */
        json->needs_comma = false;
    }
    open_value(json, key, "{}");
}

void json_open_array(json_stream *json, const char *key)
{
    open_value(json, key, "[]");
}

void json_close(json_stream *json)
{
    putc_unlocked(json->closers->str[json->closers->len - 1], json->out);
    g_string_truncate(json->closers, json->closers->len - 1);
    json->needs_comma = true;
}

void json_put_literal(json_stream *json, const char *key, const char *literal)
{
    begin_value(json, key);
    fputs_unlocked(literal, json->out);
}

char *json_quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_auto_t *string = json_string(valid);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    GString *encoded = g_string_new(quoted);
    free(quoted);
    g_string_replace(encoded, "\x7f", "\\u007f", 0); /* the one control that JSON lets through */
    return g_string_free(encoded, false);
}

void json_put_text(json_stream *json, const char *key, const char *text)
{
    const char *encoded = text ? g_hash_table_lookup(json->encoded, text) : "null";
    if (!encoded) {
        char *fresh = json_quote(text);
        g_hash_table_insert(json->encoded, g_strdup(text), fresh);
        encoded = fresh;
    }
    json_put_literal(json, key, encoded);
}

void json_put_label(json_stream *json, const char *key, const char *text)
{
    g_autofree char *label = label_text(text);
    json_put_text(json, key, label);
}

/* printf would take most of the time of a large export. */
static void emit_digits(json_stream *json, uint64_t value, int at_least)
{
    char digits[20];
    int count = 0;
    for (; value || count < at_least; value /= 10)
        digits[count++] = '0' + value % 10;
    while (count)
        putc_unlocked(digits[--count], json->out);
}

void json_put_integer(json_stream *json, const char *key, int64_t value)
{
    begin_value(json, key);
    if (value < 0)
        putc_unlocked('-', json->out);
    emit_digits(json, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

void json_put_known(json_stream *json, const char *key, int64_t value, int64_t unknown)
{
    if (value == unknown)
        json_put_literal(json, key, "null");
    else
        json_put_integer(json, key, value);
}

void json_put_decimal(json_stream *json, const char *key, uint64_t value, int decimals)
{
    uint64_t unit = 1;
    for (; decimals && value % 10 == 0; decimals--)
        value /= 10;
    for (int i = 0; i < decimals; i++)
        unit *= 10;
    begin_value(json, key);
    emit_digits(json, value / unit, 1);
    if (decimals) {
        putc_unlocked('.', json->out);
        emit_digits(json, value % unit, decimals);
    }
}

void json_put_indexes(json_stream *json, const char *key, const GArray *indexes)
{
    json_open_array(json, key);
    for (guint i = 0; i < indexes->len; i++) {
        begin_value(json, NULL);
        emit_digits(json, g_array_index(indexes, uint32_t, i), 1);
    }
    json_close(json);
}

void json_put_bool(json_stream *json, const char *key, bool value)
{
    json_put_literal(json, key, value ? "true" : "false");
}
