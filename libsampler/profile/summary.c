#include "profile/summary.h"

#include "profile/compare.h"

/* Tells a process or a thread from all others, across the rotations of an execution. */
struct identity {
    uint64_t recording_id;
    int32_t pid, tid;
};

struct interval {
    uint64_t start_ns, end_ns;
};

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct identity));
}

static uint32_t count_distinct(GArray *identities)
{
    g_array_sort(identities, compare_identities);
    const struct identity *sorted = (const struct identity *)identities->data;
    uint32_t count = 0;
    for (uint32_t i = 0; i < identities->len; i++)
        count += i == 0 || compare_identities(&sorted[i - 1], &sorted[i]) != 0;
    g_array_set_size(identities, 0);
    return count;
}

static void add_identity(GArray *identities, const struct profile *profile, uint32_t run,
                         int32_t pid, int32_t tid)
{
    uint64_t id = PROFILE_AT(profile, run, run)->recording_id;
    struct identity identity = {id ? id : run, pid, tid};
    g_array_append_val(identities, identity);
}

/* `only` may name the threads to count. A full recording's stand-in is no thread. */
static uint32_t count_threads(const struct profile *profile, const bool *only, GArray *identities)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        const struct profile_process *process = PROFILE_AT(profile, process, thread->process);
        if (thread->tid && (!only || only[i]))
            add_identity(identities, profile, process->run, process->pid, thread->tid);
    }
    return count_distinct(identities);
}

static void count_actors(const struct profile *profile, const bool *sampled,
                         struct profile_summary *summary)
{
    g_autoptr(GArray) identities = g_array_new(false, false, sizeof(struct identity));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        add_identity(identities, profile, i, 0, 0);
    summary->executions = count_distinct(identities);

    for (uint32_t i = 0; i < PROFILE_COUNT(profile, process); i++) {
        const struct profile_process *process = PROFILE_AT(profile, process, i);
        summary->unsampled_programs += process->unsampled;
        if (process->pid)
            add_identity(identities, profile, process->run, process->pid, 0);
    }
    summary->processes = count_distinct(identities);
    summary->threads = count_threads(profile, NULL, identities);
    summary->sampled_threads = count_threads(profile, sampled, identities);
}

static int compare_intervals(const void *left, const void *right)
{
    const struct interval *a = left, *b = right;
    return ASCENDING(a->start_ns, b->start_ns);
}

static bool has_measure(const struct profile_run *run, enum measure measure)
{
    return profile_run_measures(run) & MEASURE_BIT(measure);
}

static uint64_t wall_time_of(const struct profile *profile, enum measure measure)
{
    g_autoptr(GArray) intervals = g_array_new(false, false, sizeof(struct interval));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        struct interval interval = {run->offset_ns, run->offset_ns + run->wall_ns};
        if (has_measure(run, measure))
            g_array_append_val(intervals, interval);
    }
    g_array_sort(intervals, compare_intervals);
    uint64_t total_ns = 0, covered_until_ns = 0;
    for (uint32_t i = 0; i < intervals->len; i++) {
        struct interval interval = g_array_index(intervals, struct interval, i);
        if (interval.end_ns <= covered_until_ns)
            continue;
        total_ns += interval.end_ns - MAX(interval.start_ns, covered_until_ns);
        covered_until_ns = interval.end_ns;
    }
    return total_ns;
}

static struct usage usage_of(const struct profile *profile, enum measure measure)
{
    struct usage sum = {0};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        if (!has_measure(run, measure))
            continue;
        if (!run->usage.peak_bytes)
            return (struct usage){0};
        usage_add(&sum, &run->usage);
    }
    return sum;
}

static void add_runs(const struct profile *profile, struct profile_summary *summary)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        summary->clock = run->clock;
        summary->asked_hz = i == 0 || run->rate_hz == summary->asked_hz ? run->rate_hz : 0;
        if (has_measure(run, summary->measure))
            summary->cpu_ns += run->cpu_ns;
        summary->cost_ns += run->cost_ns;
        summary->queued_ns += run->queued_ns;
        for (int cause = 0; cause < LOSS_CAUSES; cause++)
            summary->losses[cause] += run->losses[cause];
        summary->full = MAX(summary->full, run->full);
        summary->cut_short |= run->cut_short;
        summary->live |= run->live;
    }
    summary->lost_samples = summary->losses[LOSS_FULL] + summary->losses[LOSS_WAITS] +
                            summary->losses[LOSS_DAMAGED] + summary->losses[LOSS_OVERRUN] +
                            summary->losses[LOSS_THROTTLED];
    summary->wall_ns = wall_time_of(profile, summary->measure);
    summary->usage = usage_of(profile, summary->measure);
}

struct profile_summary profile_summarize_measure(const struct profile *profile,
                                                 enum measure measure)
{
    struct profile_summary summary = {.measure = measure};
    add_runs(profile, &summary);

    g_autofree bool *sampled = g_new0(bool, PROFILE_COUNT(profile, thread));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure != measure)
            continue;
        summary.variance += trace->variance;
        summary.samples += trace->samples;
        summary.weight += trace->weight;
        summary.state_ns[trace->state] += measure == MEASURE_TIME ? trace->weight : 0;
        summary.walk_ends[trace->end] += trace->samples;
        sampled[trace->thread] = true;
    }
    count_actors(profile, sampled, &summary);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_total); i++)
        summary.zone_timings += PROFILE_AT(profile, zone_total, i)->count;

    if (measure != MEASURE_TIME)
        return summary;
    uint64_t running_ns = summary.state_ns[STATE_RUNNING];
    if (!summary.cpu_ns)
        summary.cpu_ns = running_ns;
    summary.unsampled_ns = summary.cpu_ns > running_ns ? summary.cpu_ns - running_ns : 0;
    uint64_t watched_ns = summary.weight + summary.unsampled_ns;
    summary.achieved_hz = watched_ns ? summary.samples * 1e9 / watched_ns : 0;
    return summary;
}

struct profile_summary profile_summarize(const struct profile *profile)
{
    return profile_summarize_measure(profile, profile_main_measure(profile));
}

const char *profile_timer_of_thread(const struct profile *profile, uint32_t thread)
{
    const struct profile_thread *row = PROFILE_AT(profile, thread, thread);
    if (PROFILE_AT(profile, run, profile_run_of_thread(profile, thread))->timer == TIMER_PERF)
        return "perf";
    return row->no_timer ? NULL : row->precise ? "precise" : "tick";
}

const char *walk_end_text(enum walk_end end)
{
    static const char *const texts[WALK_ENDS] = {
        [WALK_COMPLETE] = "reached the root",
        [WALK_NO_TABLE] = "stopped in code that has no unwind table and leaves doubt",
        [WALK_BAD_FRAME] = "stopped at a frame that led nowhere",
        [WALK_TOO_DEEP] = "stopped at the limit on depth",
        [WALK_BUSY] = "stopped while the process forked",
        [WALK_UNRECORDED] = "were counted after the recording filled up",
        [WALK_COPY_ENDED] = "stopped where the kernel's copy of the stack ended",
    };
    return texts[end];
}

const char *loss_text(enum loss cause)
{
    static const char *const texts[LOSS_CAUSES] = {
        [LOSS_FULL] = "samples found no room in the recording",
        [LOSS_NO_TIMER] = "threads got no timer",
        [LOSS_WAITS] = "samples of blocked time found no room",
        [LOSS_ZONES] = "zone timings found no room",
        [LOSS_HEAP] = "samples of the heap could not be stored",
        [LOSS_DAMAGED] = "samples refer to damaged or missing parts of the file",
        [LOSS_OVERRUN] = "samples came faster than sprof could read them; for CPU time, lower -F",
        [LOSS_THROTTLED] = "samples were withheld by kernel.perf_event_max_sample_rate; lower -F",
        [LOSS_TRACKING] = "records of context switches, new threads and new code were dropped",
    };
    return texts[cause];
}

char *measure_list(const struct profile *profile)
{
    GString *names = g_string_new(NULL);
    measure_set measures = profile_measures(profile);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (measures & MEASURE_BIT(measure))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   measure_name(measure, profile_clock(profile)));
    return g_string_free(names, false);
}

const char *clock_name(enum sampling_clock clock)
{
    return measure_name(MEASURE_TIME, clock);
}

const char *state_text(enum thread_state state)
{
    static const char *const texts[THREAD_STATES] = {[STATE_RUNNING] = "running",
                                                     [STATE_LOCK] = "lock",
                                                     [STATE_SLEEP] = "sleep",
                                                     [STATE_IO] = "I/O",
                                                     [STATE_RUNNABLE] = "runnable"};
    return texts[state];
}
