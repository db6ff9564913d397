/* Writes JSON as it comes, because a tree of millions of values would not fit in memory. jansson
 * encodes all text; the output is ASCII without control characters, so it is safe on a terminal.
 *
 * `key` is a literal that needs no escaping inside an object, and NULL elsewhere. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json_stream {
    FILE *out;
    bool needs_comma;
    GString *closers;    /* of what is open */
    GHashTable *encoded; /* text that was written before */
} json_stream;

json_stream json_stream_start(FILE *out);
/* Closes whatever is still open. */
void json_stream_end(json_stream *json);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(json_stream, json_stream_end)

void json_open_object(json_stream *json, const char *key);
void json_open_array(json_stream *json, const char *key);
void json_close(json_stream *json);

/* NULL is written as null, and bytes outside UTF-8 as U+FFFD. */
void json_put_text(json_stream *json, const char *key, const char *text);
/* The text as a label (cli/export/labels.h). */
void json_put_label(json_stream *json, const char *key, const char *text);
void json_put_integer(json_stream *json, const char *key, int64_t value);
/* The same, but null if `value` is `unknown`. */
void json_put_known(json_stream *json, const char *key, int64_t value, int64_t unknown);
/* Exactly `value` / 10^`decimals`. */
void json_put_decimal(json_stream *json, const char *key, uint64_t value, int decimals);
/* An array of uint32_t. */
void json_put_indexes(json_stream *json, const char *key, const GArray *indexes);
void json_put_bool(json_stream *json, const char *key, bool value);
/* Text that is JSON already, such as "null". Without a key, it may be members of an object. */
void json_put_literal(json_stream *json, const char *key, const char *literal);

/* The text as a JSON string, for a literal. The caller frees it. */
char *json_quote(const char *text);
