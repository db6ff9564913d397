/* A container's temporary folders go when it is killed, and the live recording with them. If the
 * output would outlast them, what has been recorded so far is saved in its stub now and then. */
#pragma once

#include "cli/run/execution.h"
#include "cli/run/periodic.h"

/* Starts nothing where there is no such risk. periodic_stop ends it either way. */
void checkpoints_start(struct periodic *checkpoints, struct execution *execution);
