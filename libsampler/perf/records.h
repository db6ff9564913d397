/* Keeps a tracker in step with the kernel's records. */
#pragma once

#include "perf/tasks.h"

/* A record_handler, whose context is the tracker. */
void records_apply(void *context, const struct ring *ring, const struct perf_event_header *record,
                   uint64_t time_ns);

/* Takes in a process as /proc shows it: at the start, or after records were lost. */
void records_survey(struct tracker *tracker, int pid, uint64_t time_ns);

void records_end_all(struct tracker *tracker, uint64_t time_ns);
