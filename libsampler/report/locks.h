/* Contended locks as text. */
#pragma once

#include "view/text.h"
#include "view/view.h"

#include <stdio.h>

/* --locks. If there are none, it returns false and a note says why. */
bool locks_print(const struct view *view, const struct text_style *style, FILE *out, FILE *notes);

/* The line that kept others waiting longest, if their waits are notable. */
void locks_print_worst_holder(const struct view *view, const struct text_style *style, FILE *out);
