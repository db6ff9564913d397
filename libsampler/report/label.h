/* The words of a row: "src/trace.c:52  shade (inlined)  → pow".  */
#pragma once

#include "report/rows.h"

struct label {
    const struct view *view;
    const struct text_style *style;
    const struct row *row; /* ROW_FRAME or ROW_FUNCTION */
    const char *name;
    bool without_place;
};

/* Appends it in `width` columns. What gives way, in turn: details of the reason, the file's
 * folders, the name's qualifiers, the reason. "basename:line" is never cut. */
void label_append(GString *out, const struct label *label, int width);

/* "src/trace.c:52", or for code with no source its module, or "". A whole lambda is placed where it
 * starts. Safe for a terminal; the caller frees it. */
char *label_place(const struct view *view, uint32_t frame, bool with_line, bool utf8);

/* The row's attribution_bracket, if its own time is worth it; or "". */
char *label_states(const struct view *view, const struct row *row);
