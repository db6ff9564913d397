/* The tables that the threads of a Firefox profile share. A stack there is a node of the view. */
#pragma once

#include "cli/export/json_stream.h"
#include "view/numbering.h"
#include "view/view.h"

enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_LIBRARY, CATEGORY_ZONE, CATEGORIES };

void firefox_put_categories(json_stream *json);

/* Writes "libs" and "shared". `strings` may hold some already, and gains more. */
void firefox_put_tables(json_stream *json, const struct view *view, struct numbering *strings);

void firefox_open_table(json_stream *json, const char *key, uint32_t rows);

/* Writes a column, with the statement that follows writing the value of each row. */
#define FIREFOX_COLUMN(json, key, row, rows)                                                       \
    json_open_array(json, key);                                                                    \
    for (uint32_t row = 0; (row) < (rows) || (json_close(json), false); (row)++)
