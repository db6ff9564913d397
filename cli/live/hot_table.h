/* The table that `sprof top` shows. */
#pragma once

#include "view/text.h"
#include "view/view.h"

/* Appends a heading and at most `rows` of the frames with most time of their own, folded time
 * included, each with its source text. */
void hot_table_append(GString *out, const struct view *view, const struct text_style *style,
                      unsigned rows);
