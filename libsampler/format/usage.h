/* What the kernel counted for a command and the descendants that it waited for. */
#pragma once

#include "format/nanoseconds.h"

#include <stdint.h>
#include <sys/resource.h>

/* All zero if unknown. */
struct usage {
    uint64_t user_ns, system_ns;
    uint64_t faults, major_faults; /* the second, which read from a disk, are part of the first */
    uint64_t voluntary_switches, forced_switches;
    uint64_t peak_bytes; /* resident, in the largest process */
};

static inline void usage_add(struct usage *sum, const struct usage *more)
{
    sum->user_ns += more->user_ns;
    sum->system_ns += more->system_ns;
    sum->faults += more->faults;
    sum->major_faults += more->major_faults;
    sum->voluntary_switches += more->voluntary_switches;
    sum->forced_switches += more->forced_switches;
    sum->peak_bytes = sum->peak_bytes > more->peak_bytes ? sum->peak_bytes : more->peak_bytes;
}

static inline void usage_add_rusage(struct usage *sum, const struct rusage *more)
{
    usage_add(
        sum, &(struct usage){
                 .user_ns = more->ru_utime.tv_sec * NS_PER_SECOND + more->ru_utime.tv_usec * 1000,
                 .system_ns = more->ru_stime.tv_sec * NS_PER_SECOND + more->ru_stime.tv_usec * 1000,
                 .faults = more->ru_minflt + more->ru_majflt,
                 .major_faults = more->ru_majflt,
                 .voluntary_switches = more->ru_nvcsw,
                 .forced_switches = more->ru_nivcsw,
                 .peak_bytes = more->ru_maxrss * UINT64_C(1024)});
}
