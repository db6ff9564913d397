/* The figures of each zone name, put together from a profile's totals. They cover every finished
 * timing, whether or not it was kept as a single event. */
#pragma once

#include "profile/profile.h"
#include "view/options.h"

enum zone_grouping { ZONES_BY_NAME, ZONES_BY_THREAD, ZONES_BY_PROCESS, ZONES_BY_RUN };

struct zone_summary {
    const char *name; /* the profile's */
    uint32_t group;   /* the index of a thread, a process or a run; NO_INDEX for ZONES_BY_NAME */
    uint64_t count, sum_ns;
    uint64_t self_ns; /* the sum, less the zones inside */
    uint64_t min_ns, max_ns;
    uint64_t p50_ns, p99_ns; /* by nearest rank, to within 1% */
    uint64_t ranked; /* the timings behind those two; fewer than `count` in a full recording */
    double mean_ns;
    double std_ns; /* with count - 1 in the divisor; NAN for one timing */
};

/* Returns the caller's array of struct zone_summary, largest sum first. `threads` has a flag for
 * each of the profile's threads, to select them; NULL takes all. */
GArray *zone_summaries(const struct profile *profile, enum zone_grouping grouping,
                       const bool *threads);

/* The same, of the threads and zones that the options select, grouped by --by. */
GArray *zone_summaries_in_view(const struct profile *profile, const struct view_options *options);
