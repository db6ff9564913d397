/* The text report that `sprof report`, `sprof run`, `sprof top` and sprof_print show. */
#pragma once

#include "view/text.h"
#include "view/view.h"

#include <stdio.h>

/* Prints the layout that the options name. Remedies, such as for a missing -g, go to `notes`, which
 * may be `out`, or NULL to drop them. options->width overrides the style's. The profile must be
 * symbolized. Returns whether there was an answer; if not, a note says why. Write errors are
 * left in the streams' error flags. */
bool report_print(const struct profile *profile, const struct view_options *options,
                  const struct text_style *style, FILE *out, FILE *notes);

/* Parts of a report, in a style from report_style, for other listings. `pools` are from
 * view/idle.h. */
void report_print_totals(const struct view *view, const struct text_style *style, FILE *out);
void report_print_legend(const struct view *view, const struct text_style *style, FILE *out);
void report_print_idle(const struct view *view, const GArray *pools, const struct text_style *style,
                       FILE *out);
void report_print_remedies(const struct view *view, const struct text_style *style, FILE *out,
                           FILE *notes);
