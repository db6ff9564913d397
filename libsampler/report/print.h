/* Lines and sentences onto a stream, for every text view. */
#pragma once

#include "view/options.h"
#include "view/text.h"

#include <stdio.h>

/* The style with the width that the options ask for, which is never 0. */
struct text_style report_style(const struct view_options *options, const struct text_style *style);

/* Writes a line and a newline, less trailing spaces, and empties it. */
void line_print(GString *line, FILE *out);

/* Makes text safe, and wraps it to the width. Does nothing if `text` or `out` is NULL. */
void sentence_print(const char *text, enum ink ink, const struct text_style *style, FILE *out);
