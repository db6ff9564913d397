/* A thread's samples and waits in the recording. */
#pragma once

#include "record/stack_tree.h"

/* Blocked time in wall mode, from the moment that it was noticed. */
struct recorded_wait {
    struct stack stack;
    uint8_t state; /* enum thread_state */
    recording_ref zone;
    uint64_t since_active_ns;
};

/* Adds `sample`, with the stack filled in. A stack without frames is dropped, as a success. */
bool thread_writer_add_sample(struct thread_writer *thread, struct stack stack,
                              struct sample_record sample);

/* Adds `count` equal samples. Returns how many of them found no room: pass those to writer_spill.
 */
uint64_t thread_writer_add_samples(struct thread_writer *thread, struct stack stack,
                                   struct sample_record sample, uint64_t count);

/* Counts samples that found no room on the part of their stack that is known, or else as lost. */
void writer_spill(const struct writer *writer, struct stack stack, uint64_t count, uint64_t weight);

/* Shows readers the thread's wait in progress. One that is all zero clears it. */
void thread_writer_publish_wait(struct thread_writer *thread, const struct recorded_wait *wait);
