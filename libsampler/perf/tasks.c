#include "perf/tasks.h"

#include "perf/kernel_symbols.h"
#include "record/modules.h"

#include <string.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096 - sizeof(struct process_block) };

void tracker_init(struct tracker *tracker, module_listener *listener)
{
    code_files_init(&tracker->files, &tracker->writer, listener);
    tracker->processes = g_hash_table_new(NULL, NULL);
    tracker->threads = g_hash_table_new(NULL, NULL);
    tracker->random = g_rand_new();
    tracker->cpu_count = sysconf(_SC_NPROCESSORS_CONF);
    tracker->throttled_at_ns = g_new0(uint64_t, tracker->cpu_count);
    struct module_block kernel = {.kind = MODULE_KERNEL, .build_id_size = BOOT_ID_SIZE};
    kernel_boot_id(kernel.build_id);
    tracker->kernel = writer_add_module(&tracker->writer, &kernel, "[kernel]", NULL, 0);
}

void tracker_deinit(struct tracker *tracker)
{
    code_files_deinit(&tracker->files);
    g_hash_table_unref(tracker->processes);
    g_hash_table_unref(tracker->threads);
    g_rand_free(tracker->random);
    g_free(tracker->throttled_at_ns);
}

/* Takes `arguments` and `space`. */
static struct followed_process *add_process(struct tracker *tracker, struct process_block fields,
                                            const char *name, GBytes *arguments,
                                            struct address_space *space)
{
    size_t size;
    const char *words = g_bytes_get_data(arguments, &size);
    g_strlcpy(fields.name, name, sizeof fields.name);
    struct followed_process *process = g_new(struct followed_process, 1);
    *process = (struct followed_process){
        fields.pid,
        writer_add_process(&tracker->writer, &fields, words, MIN(size, LONGEST_COMMAND)), arguments,
        space, .threads = g_ptr_array_new()};
    g_hash_table_insert(tracker->processes, GINT_TO_POINTER(fields.pid), process);
    return process;
}

static struct followed_thread *add_thread(struct tracker *tracker, struct followed_process *process,
                                          int tid, const char *name, uint64_t time_ns)
{
    struct followed_thread *thread = g_malloc0(
        sizeof *thread + (size_t)tracker->cpu_count * SAMPLING_ROLES * sizeof *thread->sources);
    thread->tid = tid;
    thread->process = process;
    thread->since_ns = time_ns;
    thread->running_credit_ns = g_rand_int_range(tracker->random, 0, (int)tracker->period_ns);
    thread->waiting_credit_ns = g_rand_int_range(tracker->random, 0, (int)tracker->period_ns);
    struct thread_block fields = {.tid = tid, .start_ns = time_ns};
    g_strlcpy(fields.name, name, sizeof fields.name);
    thread_writer_open(&thread->writer, &tracker->writer,
                       writer_ref_of(&tracker->writer, process->record), &fields);
    g_ptr_array_add(process->threads, thread);
    g_hash_table_insert(tracker->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

/* Only the name is left of a process that has gone, or has gone on to another program. */
static GBytes *read_arguments(int tid, const char *name, bool still_runs)
{
    size_t size = 0;
    g_autofree char *words = still_runs ? proc_read(tid, "cmdline", &size) : NULL;
    /* A server that has set its title pads it. */
    while (size > 0 && (words[size - 1] == '\0' || words[size - 1] == ' '))
        words[--size] = '\0';
    return size ? g_bytes_new(words, size + 1) : g_bytes_new(name, strlen(name) + 1);
}

static struct followed_process *adopt_process(struct tracker *tracker, int pid, int tid,
                                              uint64_t time_ns)
{
    struct proc_stat stat = {0};
    proc_read_stat(pid, pid, &stat);
    struct address_space *space = address_space_create(&tracker->files, pid, tid, NULL);
    struct process_block fields = {.pid = pid,
                                   .parent_pid = stat.parent,
                                   .start_ns = time_ns,
                                   .executable = address_space_read(space, tid)};
    struct followed_process *process =
        add_process(tracker, fields, stat.name, read_arguments(tid, stat.name, true), space);
    proc_cpu_time(pid, &process->counted_ns);
    return process;
}

struct followed_thread *tasks_adopt(struct tracker *tracker, int pid, int tid, uint64_t time_ns)
{
    struct followed_thread *thread = tasks_find_thread(tracker, tid);
    if (thread)
        return thread;
    struct followed_process *process =
        tasks_find_process(tracker, pid) ?: adopt_process(tracker, pid, tid, time_ns);
    struct proc_stat stat = {0};
    proc_read_stat(pid, tid, &stat);
    return add_thread(tracker, process, tid, stat.name, time_ns);
}

void tasks_fork(struct tracker *tracker, const struct followed_thread *parent, int pid, int tid,
                uint64_t time_ns)
{
    if (tasks_find_thread(tracker, tid))
        return;
    const char *name = parent->writer.record->name;
    struct followed_process *process = tasks_find_process(tracker, pid);
    if (!process) {
        const struct followed_process *from = parent->process;
        struct process_block fields = {.pid = pid,
                                       .parent_pid = from->pid,
                                       .start_ns = time_ns,
                                       .executable = from->record ? from->record->executable : 0,
                                       .forked = true};
        process = add_process(tracker, fields, name, g_bytes_ref(from->arguments),
                              address_space_fork(from->space, pid));
    }
    add_thread(tracker, process, tid, name, time_ns)->presence = OFF_CPU;
}

struct followed_thread *tasks_exec(struct tracker *tracker, int pid, const char *name,
                                   uint64_t time_ns)
{
    struct followed_process *before = tasks_find_process(tracker, pid);
    struct proc_stat stat = {0};
    bool still_runs = proc_read_stat(pid, pid, &stat) && strcmp(stat.name, name) == 0;
    struct process_block fields = {.pid = pid, .parent_pid = stat.parent, .start_ns = time_ns};
    if (before && before->record)
        fields.parent_pid = before->record->parent_pid;
    struct address_space *space =
        address_space_create(&tracker->files, pid, pid, before ? before->space : NULL);
    uint64_t counted_ns = before ? before->counted_ns : 0;
    for (guint left = before ? before->threads->len : 0; left > 0; left--)
        tasks_remove(tracker, before->threads->pdata[left - 1], time_ns);

    GBytes *arguments =
        g_steal_pointer(&tracker->first_arguments) ?: read_arguments(pid, name, still_runs);
    struct followed_process *process = add_process(tracker, fields, name, arguments, space);
    process->counted_ns = counted_ns;
    tracker->last_exec_ns = time_ns;
    return add_thread(tracker, process, pid, name, time_ns);
}

void tasks_remove(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    struct followed_process *process = thread->process;
    thread_writer_close(&thread->writer, time_ns);
    tracker->ended_threads++;
    g_hash_table_remove(tracker->threads, GINT_TO_POINTER(thread->tid));
    g_ptr_array_remove_fast(process->threads, thread);
    g_free(thread);
    if (process->threads->len > 0)
        return;
    if (process->record)
        process->record->end_ns = time_ns;
    g_hash_table_remove(tracker->processes, GINT_TO_POINTER(process->pid));
    g_bytes_unref(process->arguments);
    address_space_destroy(process->space);
    g_ptr_array_unref(process->threads);
    g_free(process);
}
