/* What stands above a report. Each result is one line, not yet safe for a terminal, which the
 * caller frees. */
#pragma once

#include "profile/summary.h"
#include "view/view.h"

/* The command that was profiled, and how many others were merged with it. */
char *heading_title(const struct profile *profile);

/* "1,204 samples, 4.82 s of CPU on 3 threads, 250 Hz" */
char *heading_totals(const struct profile_summary *summary);

/* "1.93 s of wall time, 2.5 cores busy", with CPU time unsampled, or in wall mode the states. */
char *heading_usage(const struct profile_summary *summary);

/* "1.90 s user, 430 ms system; 51,200 page faults, 12 context switches; peak memory 205 MiB".
 * NULL if that is unknown, or leaves out processes that nobody waited for. */
char *heading_resources(const struct profile_summary *summary);

/* What the filters selected, or NULL if there are none. */
char *heading_selection(const struct view *view);

/* The CPU time that no sample stands for, or 0 if chance explains it. */
uint64_t heading_unsampled_ns(const struct profile_summary *summary);
