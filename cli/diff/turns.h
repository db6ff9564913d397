/* Runs that were made by turns, in pairs: which of them to judge by, and when there are enough.
 * docs/diff.md gives the method. */
#pragma once

#include "cli/diff/noise.h"

/* All the time of two neighbouring runs. */
struct run_pair {
    double ns[SIDES];
};

/* A busy machine only ever adds time. Sets `kept` for the quickest pairs, as many as give the least
 * noise. The choice is blind to which side is which, so it favours neither. */
void choose_quiet_pairs(const struct run_pair *pairs, uint32_t count, double sample_ns, bool *kept);

/* The change in all, as a comparison of these runs will find it. `sample_ns` is as in a series, and
 * `strictness` as judge_change's candidates. */
struct change judge_pairs(const struct run_pair *pairs, uint32_t count, double sample_ns,
                          uint32_t strictness);

/* Whether more pairs are unlikely to change the answer. It may be asked after every pair.
 * `limit_percent` is that of --fail-above, or negative. */
bool pairs_are_enough(const struct run_pair *pairs, uint32_t count, double sample_ns,
                      double limit_percent);
