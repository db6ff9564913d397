/* Which of a profile's runs are repeats of each other, and which are parts of one. The rotations of
 * an execution, the ranks of a job and different programs are parts of one repeat. */
#pragma once

#include "cli/diff/noise.h"
#include "profile/profile.h"

/* Fills all of `series` but the assumed noise, and each `batch_of_run`, which has room for each of
 * its profile's runs. With `leave_out`, runs that were made by turns while the machine was busy get
 * NO_INDEX. */
void find_series(const struct profile *const profiles[SIDES], enum measure measure, bool leave_out,
                 struct series series[SIDES], uint32_t *const batch_of_run[SIDES]);
