/* Seeded random profiles for property tests: the same seed and shape give the same profile. */
#pragma once

#include "profile/profile.h"

/* A number that is 0 is chosen by the seed, and is small. */
struct random_shape {
    uint32_t samples; /* events on the timeline; a blocked one counts for several */
    uint32_t runs;
    uint32_t threads; /* in each process */
    uint32_t max_depth;
    bool heap;         /* it has the heap's measures too */
    bool wall;         /* wall-clock time, with blocked samples */
    bool unsymbolized; /* no frames or sources, as from a raw recording */
};

/* Has a timeline, zones and source lines; user, library and nameless code; inlined calls, recursion
 * and incomplete stacks. Functions are named user_N and library_N, threads worker-N and zones
 * zone_N. `shape` may be NULL. The caller owns the result. */
struct profile *random_profile(uint32_t seed, const struct random_shape *shape);
