/* Which of a profile's runs are repeats of each other, and which are parts of one. */
#pragma once

#include "cli/diff/noise.h"
#include "profile/profile.h"

/* The rotations of an execution, the ranks of a job and different programs are parts of one repeat.
 * Fills `batch_of_run`, which has room for each of the profile's runs, and all of the result but
 * its assumed noise. */
struct series series_of(const struct profile *profile, uint32_t *batch_of_run);
