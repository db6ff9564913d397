/* Why a program runs unsampled. Profiles store these numbers. */
#pragma once

#include <stdbool.h>

enum obstacle {
    OBSTACLE_NONE, /* or none that is known */
    OBSTACLE_STATIC,
    OBSTACLE_NO_LIBC,
    OBSTACLE_MUSL,
    OBSTACLE_OWN_LOADER, /* only a suspicion: its glibc may well be new enough */
    OBSTACLE_32_BIT,
    OBSTACLE_OTHER_CPU,
    OBSTACLE_SETUID,
    OBSTACLE_SETGID,
    OBSTACLE_CAPABILITIES,
    OBSTACLE_VALGRIND,
    OBSTACLE_OTHER_USER,
    OBSTACLE_OUT_OF_REACH,
    OBSTACLE_LOW_LIMIT,
    OBSTACLE_OTHER_RECORDING,
    OBSTACLE_CALLS_TRAPPED, /* by system call user dispatch, in a process that was sampled so far */
    OBSTACLES
};

/* Whether the library must be taken out of LD_PRELOAD. Otherwise it does no harm there, and the
 * programs that this one starts may be sampled. */
bool obstacle_bars_library(enum obstacle obstacle);

/* Whether the perf engine can sample such a program. */
bool obstacle_yields_to_perf(enum obstacle obstacle);

/* What follows the program's name, as in "is statically linked"; and what to do about it. */
const char *obstacle_text(enum obstacle obstacle);
const char *obstacle_remedy(enum obstacle obstacle);
