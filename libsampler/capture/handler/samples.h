/* Writes a thread's samples, CPU time and waits into the recording. Signal-safe; unless it says
 * otherwise a function runs on the thread itself, with all signals blocked. */
#pragma once

#include "capture/handler/thread.h"

/* Needs the thread's walk stack. */
struct stack sample_stack(struct thread *thread, struct registers *registers);

/* Adds the frames of thread->walk to the recording. */
struct stack record_walk(struct thread *thread);

/* Records that the thread ran there, `count` times for `weight` each. */
void sample_running(struct thread *thread, struct stack stack, enum sample_mode mode,
                    uint64_t now_ns, uint64_t count, uint64_t weight);
/* Records that it was blocked or runnable there, for so many periods up to now. */
void sample_off_core(struct thread *thread, const struct recorded_wait *wait, uint64_t now_ns,
                     uint64_t periods);

/* Makes `wait` the thread's wait in progress, where a reader can see it. NULL clears it. */
void publish_wait(struct thread *thread, const struct recorded_wait *wait);

/* Adds to the run's estimates of what sampling has cost, and of the waiting for a core. */
void count_overheads(const struct thread *thread, uint64_t cost_ns, uint64_t queued_ns);

/* Accounts for the thread's CPU time up to that reading of its clock. From any thread. */
void count_cpu_time(struct thread *thread, uint64_t cpu_ns, uint64_t now_ns);

void refresh_thread_name(struct thread *thread);
