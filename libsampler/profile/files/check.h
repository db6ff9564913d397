/* What must hold across a profile's rows before a view may trust it. Private to profile/. */
#pragma once

#include "profile/input.h"

/* The sums that must stay within PROFILE_MAX_TOTAL, over every file of a merge. */
struct totals {
    uint64_t samples, weight, cpu_ns, thread_cpu_ns, duration_ns, losses;
    uint64_t zone_count, zone_ns;
};

/* Refuses, in the input's name, trees that are too deep or go in circles, and a timeline that
 * disagrees with the rest. Single values and indexes were checked as they were read. */
bool check_profile(struct input *input, const struct profile *profile);

/* Whether `more`, which was loaded from a file, can join `all` (NULL at first) within the limits
 * and in the memory that there is. Adds its sums to `totals`. */
bool check_merge(struct totals *totals, const struct profile *all, const struct profile *more,
                 GError **error);
