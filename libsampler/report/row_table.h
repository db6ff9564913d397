/* Draws rows as text.  */
#pragma once

#include "report/rows.h"
#include "symbols/sources.h"

#include <stdio.h>

/* In both, the style's width must be above 0. */
void row_table_print(const struct view *view, const GArray *rows, const struct text_style *style,
                     FILE *out);

/* Rows from hottest_rows, each with its source text, or from hottest_function_rows. */
void hottest_print(const struct view *view, const GArray *rows, struct sources *sources,
                   const struct text_style *style, FILE *out);
/* The same without a title. */
void hottest_print_rows(const struct view *view, const GArray *rows, struct sources *sources,
                        const struct text_style *style, FILE *out);
