/* The part of a report that is about the heap: its totals, and the lines behind each. */
#pragma once

#include "view/text.h"
#include "view/view.h"

#include <stdio.h>

/* One sentence with all four measures, of the samples that the options select. The caller frees
 * the first's. */
char *heap_totals(const struct profile *profile, const struct view_options *options,
                  const struct text_style *style);
void heap_print_totals(const struct profile *profile, const struct view_options *options,
                       const struct text_style *style, FILE *out);

/* The totals, and the lines that allocate most, hold the peak and leak. */
void heap_print_summary(const struct profile *profile, const struct view_options *options,
                        const struct text_style *style, FILE *out);

/* What a list of the view's heaviest lines, or functions, is called. The caller frees it. */
char *heap_list_title(const struct view *view, bool of_lines);
