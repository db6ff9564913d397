/* Joining profiles. Runs and their threads stay apart; modules, stacks and zones are shared. */
#pragma once

#include "profile/profile.h"

/* CPU and wall-clock time do not mix. */
bool profile_can_merge(const struct profile *into, const struct profile *from, GError **error);

/* Adds all of `from` to `into`. Changes nothing if the two cannot be merged.
 * After the last one, call profile_lay_out_runs. */
bool profile_merge(struct profile *into, const struct profile *from, GError **error);

/* Puts the runs on the timeline in the order in which they started, with no time between them.
 * Runs that overlapped, such as the ranks of a job, overlap there in the same way. */
void profile_lay_out_runs(struct profile *profile);
