/* A comparison as text: the totals, then functions with the lines that changed, then zones. */
#pragma once

#include "cli/diff/comparison.h"
#include "view/text.h"

#include <stdio.h>

/* `paths` name the two profiles. The style's width must be above 0. */
void comparison_print(const struct comparison *comparison, char *const paths[SIDES],
                      const struct text_style *style, FILE *out);
