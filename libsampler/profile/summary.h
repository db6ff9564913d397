/* The totals of a whole profile, worked out once for the report, `sprof info` and the page. */
#pragma once

#include "profile/profile.h"

struct profile_summary {
    enum measure measure; /* of the samples; cpu_ns is of the runs that have it */
    enum sampling_clock clock;
    uint64_t samples, weight;
    double variance;                  /* as in a trace */
    uint64_t state_ns[THREAD_STATES]; /* weight, split, if that is time */
    uint64_t walk_ends[WALK_ENDS];    /* samples, split */

    uint64_t wall_ns;      /* spent recording; runs that overlap count once */
    uint64_t cpu_ns;       /* by the kernel's clocks; by the samples where a death hid those */
    uint64_t unsampled_ns; /* CPU time that no sample stands for */
    uint64_t cost_ns, queued_ns; /* as in a recording's totals */
    uint32_t asked_hz;           /* 0 if the runs differ */
    double achieved_hz; /* samples for each second that a thread ran, or in wall mode, lived */

    struct usage usage; /* all zero unless every run has it */

    uint64_t zone_timings; /* all that finished, whether or not they were kept singly */

    uint64_t losses[LOSS_CAUSES];
    uint64_t lost_samples; /* the causes that count samples, summed */

    /* The rotations of one execution share these. A process counts once, whatever it execs. */
    uint32_t executions, processes, threads;
    uint32_t sampled_threads;
    uint32_t unsampled_programs; /* launched, but never loaded the sampler */

    enum fullness full; /* these three: of any run */
    bool cut_short, live;
};

struct profile_summary profile_summarize_measure(const struct profile *profile,
                                                 enum measure measure);
/* The same, of its main measure. */
struct profile_summary profile_summarize(const struct profile *profile);

/* Phrases for people, such as "reached the root" and "samples found no room". */
const char *walk_end_text(enum walk_end end);
const char *loss_text(enum loss cause);
const char *state_text(enum thread_state state);

/* The names of its measures, with commas. The caller frees it. */
char *measure_list(const struct profile *profile);

/* As --clock takes it. */
const char *clock_name(enum sampling_clock clock);

/* The name of what took its samples; NULL if it got no timer. */
const char *profile_timer_of_thread(const struct profile *profile, uint32_t thread);
