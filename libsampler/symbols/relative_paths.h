/* Settles which file a relative source path means. Reproducible builds leave such paths, and two
 * programs, libraries or units may each have a "util.c" of their own. */
#pragma once

#include "symbols/worker/answer.h"

/* Rewrites the paths in an array of struct answer. One that is found from its binary's folder, with
 * the sampled functions in it, becomes absolute, unless the working folder leads to the same file.
 * One that is not found, and would be taken for another, gets its module's name in front. */
void resolve_relative_paths(struct profile *profile, GPtrArray *answers);
