/* CPU time, and the part of it that lies in the kernel where no sample can be taken.
 *
 * A thread's time comes from its context switches. A process's comes from its clock, which also has
 * the cost of the switches themselves, or once it is gone from its threads. Whatever the samples do
 * not account for, beyond the periods that are under way, was spent in the kernel. */
#pragma once

#include "perf/tasks.h"

void cpu_time_switch_in(struct followed_thread *thread, int cpu, uint64_t time_ns);
void cpu_time_switch_out(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns);

/* The kernel has taken a sample that stands for `period_ns`, which may be 0. */
void cpu_time_note_sample(struct tracker *tracker, struct followed_thread *thread, int cpu,
                          uint64_t period_ns);

/* Comes before the time is taken up to which records are read, so that no clock is ahead of them.
 */
void cpu_time_read_clocks(struct tracker *tracker, bool idle_too);

/* Brings the recording up to `time_ns`. */
void cpu_time_settle(struct tracker *tracker, uint64_t time_ns, bool by_clocks);
void cpu_time_end_thread(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns);

/* Comes before the events are replaced. */
void cpu_time_restart_periods(struct tracker *tracker);
