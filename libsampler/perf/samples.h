/* Turns the kernel's samples into stacks, samples and waits in the recording. */
#pragma once

#include "perf/tasks.h"

/* A PERF_RECORD_SAMPLE. */
void samples_take(struct tracker *tracker, int cpu, const struct perf_event_header *record,
                  uint64_t time_ns);

/* The rest is for wall mode. */

/* Starts the wait of a thread that was blocked before we came, if it is one. */
void samples_adopt_wait(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns);

/* The wait whose stack was just taken begins now. If `preempted`, it is only for a core. */
void samples_switch_out(struct tracker *tracker, struct followed_thread *thread, bool preempted,
                        uint64_t time_ns);

/* Does nothing if the thread is in no wait. */
void samples_end_wait(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns);
