/* Which calls of a shared function account for the change in its own time. */
#pragma once

#include "cli/diff/comparison.h"

struct culprit_call {
    char *path;     /* the callers, from the nearest outward, as "parse ← load" */
    enum side side; /* whose view has */
    uint32_t frame; /* the outermost of them */
    struct change own;
};

/* Of struct culprit_call, the largest change first. Empty if the function has not changed, or has
 * changed alike for all its callers. */
GArray *find_culprit_calls(const struct comparison *comparison,
                           const struct compared_function *function, bool utf8);
