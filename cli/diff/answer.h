/* What `sprof diff` and `sprof compare` answer, once they have two profiles. */
#pragma once

#include "cli/common/command.h"
#include "cli/diff/comparison.h"

struct answer_options {
    double fail_above; /* negative unless given */
    bool allow_failed;
};

/* clang-format off */
#define ANSWER_OPTIONS(options, every_run)                                                         \
    {"fail-above", 0, OPTION_NUMBER, &(options)->fail_above, "PERCENT",                            \
     "End with status 3 if the program became slower by more than this"},                          \
    {"every-run", 0, OPTION_FLAG, every_run, NULL,                                                 \
     "Of runs made by turns, count even those of the times when the machine was busy"},            \
    {"allow-failed", 0, OPTION_FLAG, &(options)->allow_failed, NULL,                               \
     "Compare even runs that failed"}
/* clang-format on */

#define ANSWER_VIEW_GROUPS                                                                         \
    (VIEW_OPTION_WHOSE | VIEW_OPTION_NAMES | VIEW_OPTION_WIDTH | VIEW_OPTION_SOURCE |              \
     VIEW_OPTION_STACKS | VIEW_OPTION_SELECT | VIEW_OPTION_MERGE | VIEW_OPTION_TRIM |              \
     VIEW_OPTION_IDLE | VIEW_OPTION_MEASURE)

#define ABOUT_FAIL_ABOVE                                                                           \
    "With --fail-above the status is 3 if the total, or any function's own time, grew by more "    \
    "than PERCENT of the earlier total and by more than noise."

/* NULL, with a message printed, if the two cannot be judged against each other. */
struct comparison *answer_prepare(struct profile *const profiles[SIDES], char *const paths[SIDES],
                                  const struct view_options *view,
                                  const struct answer_options *options);

void answer_print(const struct comparison *comparison, char *const paths[SIDES],
                  const struct view_options *view);

/* Returns the status for --fail-above, and names what exceeds it. */
int answer_judge(const struct comparison *comparison, const struct answer_options *options);
