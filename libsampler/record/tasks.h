/* Processes, threads and launches in the recording. */
#pragma once

#include "record/blocks.h"

/* `fields` gives what follows the block's header. Each of the arguments ends with a NUL. */
struct process_block *writer_add_process(const struct writer *writer,
                                         const struct process_block *fields, const char *arguments,
                                         size_t arguments_size);

/* Notes that `process` is about to run the first `length` bytes of `path`; or, if that is NULL,
 * that it has found its child dead. */
struct launch_block *writer_add_launch(const struct writer *writer, recording_ref process, int pid,
                                       uint64_t time_ns, const char *path, size_t length);

/* `fields` gives what follows the block's header. */
struct thread_block *writer_add_thread(const struct writer *writer, recording_ref process,
                                       const struct thread_block *fields);

/* Writes one thread's stacks and samples. Only one caller may use it at a time, so a signal handler
 * must not interrupt it. It must not be moved. */
struct thread_writer {
    const struct writer *writer;
    struct thread_block *record; /* in the recording, or else `unrecorded` */
    recording_ref ref;           /* 0 in the second case */
    struct appender samples, nodes;
    struct sample_record *last_sample; /* in the block that `samples` has open, or NULL */
    bool name_is_used;                 /* a sample was added since the last renaming; atomic */
    struct thread_block unrecorded;
};

/* Adds the thread. This works in a full recording too, or with a `process` of 0; its samples are
 * then spilled. Blocks that were open are left alone, since a fork child's are its parent's. */
void thread_writer_open(struct thread_writer *thread, const struct writer *writer,
                        recording_ref process, const struct thread_block *fields);
void thread_writer_close(struct thread_writer *thread, uint64_t end_ns);

/* Earlier samples keep the name that they were taken under. Any thread may call this. */
void thread_writer_rename(struct thread_writer *thread, const char *name, uint64_t now_ns);

/* Any thread may call this. */
static inline void thread_writer_add_cpu_time(struct thread_writer *thread, uint64_t cpu_ns)
{
    __atomic_fetch_add(&thread->record->cpu_ns[writer_generation(thread->writer) & 1], cpu_ns,
                       __ATOMIC_RELAXED);
}
