/* The distinct pairs of a caller and the frame below it, in all of a profile's stacks. */
#pragma once

#include "profile/profile.h"

struct call_pair {
    uint32_t caller, callee; /* locations */
    double share;            /* of all samples; recursion counts again */
};

struct seen_calls {
    GArray *pairs;
    uint32_t *pair_of_node; /* NO_INDEX at a root, and where a tail call is restored already */
};

struct seen_calls seen_calls_of(const struct profile *profile);
void seen_calls_clear(struct seen_calls *calls);
