/* Which of a profile's runs are repeats of each other, and which are parts of one. */
#pragma once

#include "cli/diff/noise.h"
#include "profile/profile.h"

/* The rotations of an execution, the ranks of a job and different programs are parts of one repeat.
 * Fills `batch_of_run`, which has room for each of the profile's runs, and all of the result but
 * its assumed noise. */
struct series series_of(const struct profile *profile, enum measure measure,
                        uint32_t *batch_of_run);

/* All the time that was recorded, whatever a view selects. */
struct tally series_tally(const struct profile *profile, const uint32_t *batch_of_run);

/* Takes the `slow` batches out of a series whose tally is `recorded`. Their runs get NO_INDEX. */
void series_set_aside(struct series *series, const bool slow[MAX_BATCHES],
                      const struct tally *recorded, uint32_t *batch_of_run, uint32_t run_count);
