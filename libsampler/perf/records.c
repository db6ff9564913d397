#include "perf/records.h"

#include "format/nanoseconds.h"
#include "perf/cpu_time.h"
#include "perf/samples.h"

#include <sys/sysmacros.h>

/* The layouts of perf_event_open(2). */
struct task_record {
    struct perf_event_header header;
    int32_t pid, parent_pid, tid, parent_tid;
};

struct name_record {
    struct perf_event_header header;
    int32_t pid, tid;
    char name[];
};

struct mapping_record {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

struct switch_record {
    struct perf_event_header header;
    int32_t pid, tid;
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

static void stop_counting(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    samples_end_wait(tracker, thread, time_ns);
    cpu_time_end_thread(tracker, thread, time_ns);
}

static void end_thread(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    stop_counting(tracker, thread, time_ns);
    tasks_remove(tracker, thread, time_ns);
}

static void on_fork(struct tracker *tracker, const struct task_record *record, uint64_t time_ns)
{
    const struct followed_thread *parent = tasks_find_thread(tracker, record->parent_tid);
    if (parent)
        tasks_fork(tracker, parent, record->pid, record->tid, time_ns);
    else if (record->tid > 0)
        tasks_adopt(tracker, record->pid, record->tid, time_ns);
}

static void on_exit_of(struct tracker *tracker, const struct task_record *record, int cpu,
                       uint64_t time_ns)
{
    struct followed_thread *thread = tasks_find_thread(tracker, record->tid);
    if (!thread)
        return;
    cpu_time_note_sample(tracker, thread, cpu, 0);
    end_thread(tracker, thread, time_ns);
}

static void on_name(struct tracker *tracker, const struct name_record *record, int cpu,
                    uint64_t time_ns)
{
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
        struct followed_thread *thread = tasks_find_thread(tracker, record->tid);
        if (thread)
            thread_writer_rename(&thread->writer, record->name, time_ns);
        return;
    }
    const struct followed_process *before = tasks_find_process(tracker, record->pid);
    for (guint i = 0; before && i < before->threads->len; i++)
        stop_counting(tracker, before->threads->pdata[i], time_ns);
    cpu_time_switch_in(tasks_exec(tracker, record->pid, record->name, time_ns), cpu, time_ns);
}

static void on_mapping(struct tracker *tracker, const struct mapping_record *record)
{
    struct followed_process *process = tasks_find_process(tracker, record->pid);
    if (!process)
        return;
    const struct mapping mapping = {.start = record->start,
                                    .end = record->start + record->size,
                                    .offset = record->offset,
                                    .device = makedev(record->major, record->minor),
                                    .inode = record->inode,
                                    .path = record->path};
    recording_ref module = address_space_map(process->space, record->tid, &mapping);
    /* An exec maps the program first. */
    if (process->record && !process->record->executable)
        process->record->executable = module;
}

static void on_switch(struct tracker *tracker, const struct switch_record *record, int cpu,
                      uint64_t time_ns)
{
    struct followed_thread *thread = tasks_find_thread(tracker, record->tid);
    if (!thread)
        return;
    if (!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        samples_end_wait(tracker, thread, time_ns);
        cpu_time_switch_in(thread, cpu, time_ns);
        return;
    }
    cpu_time_note_sample(tracker, thread, cpu, 0);
    cpu_time_switch_out(tracker, thread, time_ns);
    samples_switch_out(tracker, thread, record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
                       time_ns);
}

static void count_missing(struct tracker *tracker, enum loss cause, uint64_t count)
{
    tracker->has_gaps = true;
    if (tracker->active)
        writer_count_loss(&tracker->writer, cause, count);
}

static void on_loss(struct tracker *tracker, const struct lost_record *record, enum ring_kind kind)
{
    count_missing(tracker, kind == RING_SAMPLES ? LOSS_OVERRUN : LOSS_TRACKING, record->count);
    tracker->lost_samples += kind == RING_SAMPLES ? record->count : 0;
    tracker->lost_track |= kind == RING_TRACKING;
    tracker->ever_lost_track |= tracker->lost_track;
}

/* The kernel lets an event go on at the next tick, or when its thread next runs. */
static void on_throttling(struct tracker *tracker, bool ends, int cpu, uint64_t time_ns)
{
    uint64_t *since_ns = &tracker->throttled_at_ns[cpu], count = !ends;
    if (ends && *since_ns)
        count = MIN(time_ns - *since_ns, tracker->writer.recording->tick_ns) / tracker->period_ns;
    *since_ns = ends ? 0 : time_ns;
    count_missing(tracker, LOSS_THROTTLED, count - (ends && count));
}

void records_apply(void *context, const struct ring *ring, const struct perf_event_header *record,
                   uint64_t time_ns)
{
    struct tracker *tracker = context;
    const void *fields = record;
    time_ns += tracker->clock_offset_ns;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        samples_take(tracker, ring->cpu, record, time_ns);
        break;
    case PERF_RECORD_SWITCH:
        on_switch(tracker, fields, ring->cpu, time_ns);
        break;
    case PERF_RECORD_MMAP2:
        on_mapping(tracker, fields);
        break;
    case PERF_RECORD_COMM:
        on_name(tracker, fields, ring->cpu, time_ns);
        break;
    case PERF_RECORD_FORK:
        on_fork(tracker, fields, time_ns);
        break;
    case PERF_RECORD_EXIT:
        on_exit_of(tracker, fields, ring->cpu, time_ns);
        break;
    case PERF_RECORD_LOST:
        on_loss(tracker, fields, ring->kind);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        on_throttling(tracker, record->type == PERF_RECORD_UNTHROTTLE, ring->cpu, time_ns);
        break;
    default:
        break;
    }
}

static bool is_alive(int pid, int tid)
{
    struct proc_stat stat;
    return proc_read_stat(pid, tid, &stat) && !proc_state_is_dead(stat.state);
}

/* Any of the process's switches, exits and mappings may have gone unheard. */
static void revise(struct tracker *tracker, struct followed_process *process, uint64_t time_ns)
{
    int living = proc_living_thread(process->pid);
    if (living)
        address_space_read(process->space, living);
    for (guint left = process->threads->len; left > 0; left--) {
        struct followed_thread *thread = process->threads->pdata[left - 1];
        thread->presence = PRESENCE_UNKNOWN;
        thread->since_ns = time_ns;
        if (!is_alive(process->pid, thread->tid))
            end_thread(tracker, thread, time_ns);
    }
}

void records_survey(struct tracker *tracker, int pid, uint64_t time_ns)
{
    struct followed_process *known = tasks_find_process(tracker, pid);
    if (known)
        revise(tracker, known, time_ns);
    g_autoptr(GArray) tids = proc_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        if (tasks_find_thread(tracker, tid) || !is_alive(pid, tid))
            continue;
        struct followed_thread *thread = tasks_adopt(tracker, pid, tid, time_ns);
        if (tracker->events->request.clock == SAMPLING_WALL)
            samples_adopt_wait(tracker, thread, time_ns);
    }
}

void records_end_all(struct tracker *tracker, uint64_t time_ns)
{
    g_autoptr(GList) threads = g_hash_table_get_values(tracker->threads);
    for (GList *link = threads; link; link = link->next) {
        samples_end_wait(tracker, link->data, time_ns);
        tasks_remove(tracker, link->data, time_ns);
    }
}
