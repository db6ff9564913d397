/* Profiles written out by hand, and view options and reports as text, for the tests of report/. */
#pragma once

#include "report/report.h"

/* From words as on a command line, parted by single spaces: "--focus parse --flat". */
struct view_options *options_from(const char *words);

/* Random filters for a random_profile, as such words. The caller frees them. */
char *random_filters(GRand *random);

/* The report with its notes, in UTF-8 without colour unless `style` says otherwise. */
char *report_text(const struct profile *profile, const char *words, const struct text_style *style);

/* An empty profile of one run, with `threads` threads, sampled every millisecond. */
struct profile *sketch_profile(enum sampling_clock clock, uint32_t threads);

/* Adds samples of a stack, written from the root as "main@app.c:3;qsort@libc.so.6;...". What
 * follows the @ is a source line of the program, or a library in /usr/lib; "..." is a gap. Returns
 * the trace, which lasts until the next call. */
struct profile_trace *sketch_samples(struct profile *profile, uint32_t thread,
                                     enum thread_state state, uint64_t samples, const char *stack);
