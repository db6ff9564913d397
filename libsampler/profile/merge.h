/* Joining profiles. Runs, processes and threads stay apart; modules, stacks and zones are shared.
 */
#pragma once

#include "profile/profile.h"

/* Adds all of `from` to `into`. Refuses to mix CPU and wall-clock time, and then changes nothing.
 * After the last one, call profile_lay_out_runs. */
bool profile_merge(struct profile *into, const struct profile *from, GError **error);

/* Puts the runs on the timeline in the order in which they started, with no time between them.
 * Runs that overlapped, such as the ranks of a job, overlap there in the same way. */
void profile_lay_out_runs(struct profile *profile);
