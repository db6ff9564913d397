#include "perf/cpu_time.h"

static void note_cpu(struct followed_thread *thread, int cpu)
{
    thread->presence = ON_CPU;
    thread->cpus |= UINT64_C(1) << cpu % 64;
    thread->process->has_run = true;
}

static void count_thread(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    if (time_ns <= thread->since_ns)
        return;
    uint64_t ran_ns = time_ns - thread->since_ns;
    thread->since_ns = time_ns;
    thread->process->threads_ns += ran_ns;
    thread->process->has_run = true;
    if (tracker->active) {
        thread_writer_add_cpu_time(&thread->writer, ran_ns);
        thread->unsampled_ns += (int64_t)ran_ns;
        thread->overlap_ns -= (int64_t)ran_ns;
    }
}

void cpu_time_switch_in(struct followed_thread *thread, int cpu, uint64_t time_ns)
{
    note_cpu(thread, cpu);
    thread->switches++;
    thread->since_ns = MAX(thread->since_ns, time_ns);
}

/* A thread that we have not seen come has been running since we found it. */
void cpu_time_switch_out(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    if (thread->presence != OFF_CPU)
        count_thread(tracker, thread, time_ns);
    thread->presence = OFF_CPU;
}

void cpu_time_note_sample(struct tracker *tracker, struct followed_thread *thread, int cpu,
                          uint64_t period_ns)
{
    if (thread->presence == PRESENCE_UNKNOWN)
        note_cpu(thread, cpu);
    if (!tracker->active)
        return;
    thread->unsampled_ns -= (int64_t)period_ns;
    thread->overlap_ns += (int64_t)period_ns;
    thread->process->unsampled_ns -= (int64_t)period_ns;
    tracker->sampled_ns += period_ns;
}

void cpu_time_read_clocks(struct tracker *tracker, bool idle_too)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracker->processes);
    for (struct followed_process *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (!(process->has_run || idle_too) || !proc_cpu_time(process->pid, &process->clock_ns))
            process->clock_ns = 0;
}

/* The thread has a timer on each CPU, and each may be up to a period short of its next sample. */
static int64_t time_under_way(const struct tracker *tracker, const struct followed_thread *thread)
{
    return __builtin_popcountll(thread->cpus) * (int64_t)tracker->events->tuning.period_ns;
}

static void add_kernel_samples(struct tracker *tracker, struct followed_thread *thread,
                               uint64_t time_ns, int64_t count)
{
    const struct frame frame = {KERNEL_UNPLACED, tracker->kernel};
    struct stack stack = stack_tree_add(&thread->writer, &frame, 1, WALK_COMPLETE);
    struct sample_record sample = {.time_ns = time_ns, .weight = tracker->period_ns};
    uint64_t left = thread_writer_add_samples(&thread->writer, stack, sample, count);
    if (left)
        writer_spill(&tracker->writer, stack, left, tracker->period_ns);
    cpu_time_note_sample(tracker, thread, 0, count * tracker->period_ns);
}

/* Each period goes to the thread that lacks most. */
static void place_kernel_time(struct tracker *tracker, struct followed_process *process,
                              uint64_t time_ns)
{
    for (int64_t period_ns = (int64_t)tracker->period_ns;;) {
        struct followed_thread *neediest = NULL;
        int64_t excess_ns = process->unsampled_ns, most_ns = INT64_MIN;
        for (guint i = 0; i < process->threads->len && excess_ns >= period_ns; i++) {
            struct followed_thread *thread = process->threads->pdata[i];
            int64_t lack_ns = thread->unsampled_ns - time_under_way(tracker, thread);
            excess_ns -= time_under_way(tracker, thread);
            if (thread->cpus && thread->since_ns + tracker->period_ns > process->settled_ns &&
                lack_ns > most_ns) {
                most_ns = lack_ns;
                neediest = thread;
            }
        }
        if (excess_ns < period_ns || !neediest)
            return;
        add_kernel_samples(tracker, neediest, time_ns,
                           CLAMP(most_ns, period_ns, excess_ns) / period_ns);
    }
}

/* Time whose samples were lost must not pass for the kernel's. */
static void write_off(struct followed_process *process)
{
    process->unsampled_ns = MIN(process->unsampled_ns, 0);
    for (guint i = 0; i < process->threads->len; i++) {
        struct followed_thread *thread = process->threads->pdata[i];
        thread->unsampled_ns = MIN(thread->unsampled_ns, 0);
    }
}

/* The kernel charges a thread for being woken, before its switch is recorded. */
static void share_switching_time(struct followed_process *process)
{
    int64_t switches = 0;
    for (guint i = 0; i < process->threads->len; i++)
        switches += ((struct followed_thread *)process->threads->pdata[i])->switches;
    int64_t each_ns = switches ? MAX(process->switching_ns, 0) / switches : 0;
    for (guint i = 0; switches && i < process->threads->len; i++) {
        struct followed_thread *thread = process->threads->pdata[i];
        int64_t share_ns = each_ns * thread->switches;
        thread_writer_add_cpu_time(&thread->writer, share_ns);
        thread->unsampled_ns += share_ns;
        process->switching_ns -= share_ns;
        thread->switches = 0;
    }
}

static void settle_process(struct tracker *tracker, struct followed_process *process,
                           uint64_t time_ns, bool by_clock)
{
    bool runs = false;
    for (guint i = 0; i < process->threads->len; i++) {
        struct followed_thread *thread = process->threads->pdata[i];
        if (thread->presence == ON_CPU)
            count_thread(tracker, thread, time_ns);
        else if (tracker->changes_activity)
            thread->since_ns = MAX(thread->since_ns, time_ns);
        runs |= thread->presence == ON_CPU;
    }
    uint64_t ran_ns = process->threads_ns;
    if (by_clock && process->clock_ns)
        ran_ns = process->clock_ns - MIN(process->clock_ns, process->counted_ns);
    /* Its clock is read next time if it has run at all. */
    process->has_run = runs || process->threads_ns > 0;
    process->switching_ns += tracker->active ? (int64_t)(ran_ns - process->threads_ns) : 0;
    process->threads_ns = 0;
    process->counted_ns += ran_ns;
    if (!tracker->active)
        return;
    if (process->record)
        process->record->cpu_ns[writer_generation(&tracker->writer) & 1] += ran_ns;
    tracker->cpu_ns += ran_ns;
    process->unsampled_ns += (int64_t)ran_ns;
    if (by_clock)
        share_switching_time(process);
    if (tracker->has_gaps || tracker->events->rings.was_full)
        write_off(process);
    else if (tracker->events->request.measure == MEASURE_TIME)
        place_kernel_time(tracker, process, time_ns);
    process->settled_ns = time_ns;
}

void cpu_time_settle(struct tracker *tracker, uint64_t time_ns, bool by_clocks)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracker->processes);
    for (struct followed_process *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (process->has_run || process->clock_ns || tracker->changes_activity)
            settle_process(tracker, process, time_ns, by_clocks);
}

/* The periods that are under way will never be whole, and stay unsampled. Returns their time. */
static int64_t abandon_periods(const struct tracker *tracker, struct followed_thread *thread)
{
    int64_t tail_ns = CLAMP(thread->unsampled_ns, 0, time_under_way(tracker, thread));
    thread->process->unsampled_ns -= tail_ns;
    thread->unsampled_ns -= tail_ns;
    return tail_ns;
}

void cpu_time_restart_periods(struct tracker *tracker)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracker->threads);
    for (struct followed_thread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);)
        abandon_periods(tracker, thread);
}

void cpu_time_end_thread(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    if (thread->presence == ON_CPU)
        count_thread(tracker, thread, time_ns);
    thread->presence = OFF_CPU;
    if (thread->process->has_run)
        settle_process(tracker, thread->process, time_ns, false);
    tracker->tails_ns += abandon_periods(tracker, thread);
    thread->cpus = 0;
}
