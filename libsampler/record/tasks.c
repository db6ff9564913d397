#include "record/tasks.h"

#include <string.h>

/* An unpublished block that starts as `fields` does, with room for `text_size` more bytes. */
static void *copy_to_block(const struct writer *writer, recording_ref owner,
                           const struct block *fields, size_t size, size_t text_size)
{
    struct block *block = block_allocate(writer, size + text_size, owner);
    if (block) {
        memcpy(block + 1, fields + 1, size - sizeof *block);
        block->count = text_size;
    }
    return block;
}

struct process_block *writer_add_process(const struct writer *writer,
                                         const struct process_block *fields, const char *arguments,
                                         size_t arguments_size)
{
    struct process_block *process =
        copy_to_block(writer, 0, &fields->block, sizeof *fields, arguments_size);
    if (process) {
        memcpy(process->arguments, arguments, arguments_size);
        block_publish(writer, &process->block, BLOCK_PROCESS);
    }
    return process;
}

struct launch_block *writer_add_launch(const struct writer *writer, recording_ref process, int pid,
                                       uint64_t time_ns, const char *path, size_t length)
{
    const struct launch_block fields = {.pid = pid, .time_ns = time_ns};
    struct launch_block *launch =
        copy_to_block(writer, process, &fields.block, sizeof fields, path ? length + 1 : 0);
    if (!launch)
        return NULL;
    if (path)
        memcpy(launch->path, path, length);
    block_close(&launch->block);
    block_publish(writer, &launch->block, BLOCK_LAUNCH);
    return launch;
}

struct thread_block *writer_add_thread(const struct writer *writer, recording_ref process,
                                       const struct thread_block *fields)
{
    struct thread_block *thread =
        process ? copy_to_block(writer, process, &fields->block, sizeof *fields, 0) : NULL;
    if (thread)
        block_publish(writer, &thread->block, BLOCK_THREAD);
    return thread;
}

void thread_writer_open(struct thread_writer *thread, const struct writer *writer,
                        recording_ref process, const struct thread_block *fields)
{
    struct thread_block *record = writer_add_thread(writer, process, fields);
    *thread = (struct thread_writer){.writer = writer,
                                     .record = record ?: &thread->unrecorded,
                                     .ref = writer_ref_of(writer, record),
                                     .unrecorded = *fields};
}

void thread_writer_close(struct thread_writer *thread, uint64_t end_ns)
{
    appender_close(&thread->samples);
    appender_close(&thread->nodes);
    thread->last_sample = NULL;
    thread->record->end_ns = end_ns;
}

void thread_writer_rename(struct thread_writer *thread, const char *name, uint64_t now_ns)
{
    char padded[THREAD_NAME_SIZE] = "";
    bool same = true;
    for (size_t i = 0; i < sizeof padded - 1 && (i == 0 || padded[i - 1]); i++) {
        padded[i] = name[i];
        same &= padded[i] == thread->record->name[i];
    }
    if (same)
        return;
    if (__atomic_exchange_n(&thread->name_is_used, false, __ATOMIC_RELAXED)) {
        struct former_name_block *former =
            block_allocate(thread->writer, sizeof *former, thread->ref);
        if (former) {
            former->until_ns = now_ns;
            memcpy(former->name, thread->record->name, sizeof former->name);
            block_close(&former->block);
            block_publish(thread->writer, &former->block, BLOCK_FORMER_NAME);
        }
    }
    memcpy(thread->record->name, padded, sizeof padded);
}
