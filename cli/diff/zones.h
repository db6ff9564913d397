/* The timed zones of two profiles, matched by name. */
#pragma once

#include "cli/diff/comparison.h"
#include "view/zone_summary.h"

struct compared_zone {
    const char *name;
    struct zone_summary summaries[SIDES]; /* over all runs; all zero where a side lacks the zone */
    struct change time;                   /* the sum of its timings */
};

/* Returns the caller's array of struct compared_zone, for the threads and zones that the options
 * select, largest change first. */
GArray *compare_zones(const struct comparison *comparison);
