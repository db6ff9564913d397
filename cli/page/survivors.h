/* A good fix leaves a function with no samples, so the later profile does not say where it is. This
 * finds it in the later source by its name. */
#pragma once

#include "cli/diff/comparison.h"

struct survivor {
    const char *file, *short_path; /* in the later program; `file` is NULL if it was not found */
    uint32_t line;                 /* where its definition starts */
};

/* `frame` is one of the function's, in the earlier view. */
struct survivor survivor_of(const struct comparison *comparison, uint32_t frame);
