/* --repeat and --min-samples: executes the command again and again into one profile. */
#pragma once

#include "cli/run/execution.h"

struct series_goal {
    unsigned executions, samples; /* at least this many of each */
};

/* Records the series and finishes its profile. Returns the wait status of the last execution, or,
 * with a message printed, that of a failure of ours. Changes plan->output if another run is
 * recording there. */
int series_run(struct plan *plan, struct series_goal goal);
