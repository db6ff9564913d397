/* Finds the same function, and the same line, in two builds whose addresses, line numbers and even
 * signatures differ. Each call adds the comparison's rows, without their times, and fills in each
 * side's table of rows by frame. */
#pragma once

#include "cli/diff/comparison.h"

/* `own_ns` has the own time of each frame of each side's view. */
void match_functions(struct comparison *comparison, double *const own_ns[SIDES]);

/* After match_functions. */
void match_lines(struct comparison *comparison, double *const own_ns[SIDES]);

/* A frame's source line without its white space, as the comparison's one copy of that string. NULL
 * if the line is not known as it was compiled. */
const char *bare_text_of(struct comparison *comparison, enum side side, uint32_t frame);

/* The source line as it was compiled, or NULL. */
const char *source_text_of(const struct comparison *comparison, enum side side, uint32_t frame);

/* Whether two modules, one of each side, are known to be one build. Either may be NULL. */
bool same_build(const struct profile_module *a, const struct profile_module *b);
