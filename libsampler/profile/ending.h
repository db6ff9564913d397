/* How the commands in a profile ended. */
#pragma once

#include "profile/profile.h"

static inline bool is_failure(struct run_ending ending)
{
    return ending.kind != ENDING_UNKNOWN && (ending.kind != ENDING_EXIT || ending.code != 0);
}

static inline bool same_ending(struct run_ending a, struct run_ending b)
{
    return a.kind == b.kind && a.code == b.code;
}

struct endings {
    struct run_ending worst; /* the first failure; else success, if any is known */
    uint32_t failed;         /* runs */
    bool differ;             /* among those that are known */
};
struct endings profile_endings(const struct profile *profile);

/* Follows "ended": "with status 1", "by SIGABRT". For g_free. */
char *ending_describe(struct run_ending ending);

/* "The command ended by SIGABRT", or "2 runs failed; the first ended ...". For g_free. */
char *endings_describe(const struct profile *profile);
