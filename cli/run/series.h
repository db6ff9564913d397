/* --repeat and --min-samples: executes the command again and again into one profile. */
#pragma once

#include "cli/run/execution.h"

struct series_goal {
    unsigned executions, samples; /* at least this many of each */
};

/* Returns what was recorded, or NULL if nothing was. Sets `wait_status` to that of the last
 * execution, or, with a message printed, to that of a failure of ours. */
struct profile *series_record(struct plan *plan, struct series_goal goal, int *wait_status);
