/* What several formats need to know about a frame or a profile. */
#pragma once

#include "profile/summary.h"
#include "view/view.h"

/* Where the frame's function starts, if that is in the frame's file; else 0. */
uint32_t first_line_of(const struct view *view, const struct view_frame *frame);

/* Whether the frame stands for its address alone. */
bool has_address(const struct view *view, const struct view_frame *frame);

/* The time that a sample stands for: as asked, or if the runs differ in that, on average. */
uint64_t period_ns(const struct profile_summary *summary);

/* The percentage of the time that lands on other stacks if samples are counted, not weighed. */
double misplaced_by_counts(const struct view *view);

/* The date of time 0 on the profile's timeline, and the time at which its last run ends. */
uint64_t timeline_origin_unix_ns(const struct profile *profile);
uint64_t timeline_end_ns(const struct profile *profile);
