#include "perf/engine.h"

#include "format/active_clock.h"
#include "format/nanoseconds.h"
#include "perf/cpu_time.h"
#include "perf/kernel_symbols.h"
#include "perf/records.h"
#include "perf/tuning.h"
#include "unwind/loading.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DRAIN_NS = 50000000,
    /* While programs come and go, so that they can still be asked for their arguments and files. */
    HASTY_DRAIN_NS = 5000000,
    HASTE_NS = 200000000,
    SLICE_NS = 500000,
    SPARE_DESCRIPTORS = 1000,
};

struct perf_engine {
    struct events events;
    struct tracker tracker;
    struct tuner tuner;
    GArray *pids; /* that were running when we came */
    struct rlimit files_limit;
    GMutex lock;
    GThread *thread;
    int stop; /* an eventfd */
    bool stopping;
};

/* Once there is a second thread, the kernel stalls for tens of milliseconds whenever it enlarges
 * our table of descriptors, and the rings would overflow meanwhile. */
static void reserve_descriptors(const struct perf_engine *engine)
{
    rlim_t wanted = SPARE_DESCRIPTORS;
    for (int role = 0; role < EVENT_ROLES; role++)
        wanted += 2 * (rlim_t)engine->events.descriptors[role]->len;
    int fd = fcntl(engine->stop, F_DUPFD_CLOEXEC, MIN(wanted, engine->files_limit.rlim_max - 1));
    if (fd >= 0)
        close(fd);
}

static bool prepare(struct perf_engine *engine, int pid, bool at_exec, GError **error)
{
    struct events *events = &engine->events;
    if (!perf_access_check(&events->request, &events->access, error))
        return false;
    const char *fault = NULL;
    if (!(engine->tracker.walker = walker_create(&fault))) {
        g_set_error_literal(error, PERF_ERROR, PERF_ERROR_REFUSED, fault);
        return false;
    }
    if (events->access.sees_kernel)
        kernel_symbols_load();
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){engine->files_limit.rlim_max, engine->files_limit.rlim_max});
    events->tuning = tuning_at_start(&events->request);
    g_array_append_val(engine->pids, pid);
    if (!events_open(events, engine->pids, at_exec, error))
        return false;
    reserve_descriptors(engine);
    return true;
}

static struct perf_engine *create(const struct perf_request *request, int pid, bool at_exec,
                                  GError **error)
{
    struct perf_engine *engine = g_new0(struct perf_engine, 1);
    engine->events.request = *request;
    engine->pids = g_array_new(false, false, sizeof(int));
    engine->stop = eventfd(0, EFD_CLOEXEC);
    getrlimit(RLIMIT_NOFILE, &engine->files_limit);
    if (!prepare(engine, pid, at_exec, error))
        g_clear_pointer(&engine, perf_engine_destroy);
    return engine;
}

struct perf_engine *perf_engine_attach(const struct perf_request *request, int pid, GError **error)
{
    return perf_target_check(pid, error) ? create(request, pid, false, error) : NULL;
}

struct perf_engine *perf_engine_await_exec(const struct perf_request *request, int pid,
                                           char *const *arguments, GError **error)
{
    struct perf_engine *engine = create(request, pid, true, error);
    if (!engine)
        return NULL;
    GString *words = g_string_new(NULL);
    for (; *arguments; arguments++)
        g_string_append_len(words, *arguments, (gssize)strlen(*arguments) + 1);
    engine->tracker.first_arguments = g_string_free_to_bytes(words);
    g_array_set_size(engine->pids, 0);
    return engine;
}

unsigned perf_engine_count_refusals(const struct perf_engine *engine)
{
    return g_hash_table_size(engine->events.refused);
}

bool perf_engine_sees_kernel(const struct perf_engine *engine)
{
    return engine->events.access.sees_kernel;
}

static GArray *followed_pids(const struct tracker *tracker)
{
    GArray *pids = g_array_new(false, false, sizeof(int));
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracker->processes);
    for (void *pid; g_hash_table_iter_next(&all, &pid, NULL);)
        g_array_append_vals(pids, &(int){GPOINTER_TO_INT(pid)}, 1);
    return pids;
}

static void survey(struct tracker *tracker, const GArray *pids, uint64_t time_ns)
{
    for (guint i = 0; i < pids->len; i++)
        records_survey(tracker, g_array_index(pids, int, i), time_ns);
}

static uint64_t next_end_of_window(const struct perf_engine *engine)
{
    const struct recording_header *recording = engine->tracker.writer.recording;
    uint64_t drained_ns = engine->tracker.drained_ns;
    return drained_ns < recording->window_start_ns ? recording->window_start_ns
           : drained_ns < recording->window_end_ns ? recording->window_end_ns
                                                   : UINT64_MAX;
}

/* Activity changes only between drains, so samples and CPU time always cover the same stretches. */
static void drain_until(struct perf_engine *engine, uint64_t time_ns, bool is_now, bool then_active)
{
    struct tracker *tracker = &engine->tracker;
    rings_drain(&engine->events.rings, time_ns - tracker->clock_offset_ns, records_apply, tracker);
    if (tracker->lost_track) {
        g_autoptr(GArray) pids = followed_pids(tracker);
        survey(tracker, pids, time_ns);
    }
    tracker->changes_activity = then_active != tracker->active;
    cpu_time_settle(tracker, time_ns, is_now);
    tuner_observe(&engine->tuner, tracker, time_ns);
    tracker->active_ns = tracker_active_ns(tracker, time_ns);
    tracker->active = then_active;
    tracker->changes_activity = tracker->has_gaps = tracker->lost_track = false;
    tracker->drained_ns = time_ns;
}

/* A pause, or its end, is seen only now. How far the active clock has gone tells when it came. */
static void follow_until(struct perf_engine *engine, uint64_t time_ns, bool is_now)
{
    const struct tracker *tracker = &engine->tracker;
    const struct recording_header *recording = tracker->writer.recording;
    uint64_t from_ns = tracker->drained_ns, span_ns = time_ns - from_ns;
    uint64_t clock_ns =
        MIN(active_clock_ns(recording, time_ns), time_in_window(recording, time_ns));
    uint64_t active_ns = MIN(clock_ns - MIN(clock_ns, tracker->active_ns), span_ns);
    bool active = recording_is_active(recording, time_ns);
    if (active_ns != (tracker->active ? span_ns : 0)) {
        /* Of two changes, only the time between them is known. */
        if (active == tracker->active)
            drain_until(engine, from_ns, false, !active);
        drain_until(engine, active ? time_ns - active_ns : from_ns + active_ns, false, active);
    }
    drain_until(engine, time_ns, is_now, active);
}

static void drain(struct perf_engine *engine, bool thoroughly)
{
    cpu_time_read_clocks(&engine->tracker, thoroughly);
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    while (next_end_of_window(engine) <= now_ns)
        follow_until(engine, next_end_of_window(engine), false);
    follow_until(engine, now_ns, true);
}

static void retune(struct perf_engine *engine)
{
    struct tuning tuning;
    if (!tuner_advise(&engine->tuner, &engine->tracker, &tuning))
        return;
    g_autoptr(GArray) pids = followed_pids(&engine->tracker);
    cpu_time_restart_periods(&engine->tracker);
    engine->tuner.gave_up = !events_retune(&engine->events, pids, tuning);
}

static uint64_t time_to_next_drain(const struct perf_engine *engine)
{
    bool hasty = engine->tracker.drained_ns < engine->tracker.last_exec_ns + HASTE_NS;
    return MIN(hasty ? HASTY_DRAIN_NS : DRAIN_NS,
               next_end_of_window(engine) - engine->tracker.drained_ns);
}

/* Since Linux 6.12, a thread that asks for short slices gets a core sooner, and no more of it. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.slice_ns = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *record(void *data)
{
    struct perf_engine *engine = data;
    const struct recording_header *recording = engine->tracker.writer.recording;
    ask_for_short_slices();
    g_mutex_lock(&engine->lock);
    for (drain(engine, false);
         !engine->stopping && engine->tracker.drained_ns < recording->window_end_ns;
         drain(engine, false)) {
        retune(engine);
        uint64_t timeout_ns = time_to_next_drain(engine);
        g_mutex_unlock(&engine->lock);
        rings_wait(&engine->events.rings, engine->stop, timeout_ns);
        g_mutex_lock(&engine->lock);
    }
    if (!engine->stopping)
        events_stop(&engine->events);
    g_mutex_unlock(&engine->lock);
    return NULL;
}

/* The command has been kept waiting for its events, which is no part of its time. */
static void start_afresh(struct recording_header *recording)
{
    uint64_t waited_ns = read_clock(CLOCK_MONOTONIC) - recording->start_ns;
    recording->totals[0].start_ns = recording->start_ns += waited_ns;
    recording->start_unix_ns += waited_ns;
    recording->window_start_ns += waited_ns;
    recording->window_end_ns += recording->window_end_ns == UINT64_MAX ? 0 : waited_ns;
}

void perf_engine_start(struct perf_engine *engine, struct recording_header *recording,
                       size_t mapped_size, module_listener *listener)
{
    struct tracker *tracker = &engine->tracker;
    recording->measure = engine->events.request.measure;
    recording->timer = TIMER_PERF;
    tracker->writer = (struct writer){
        recording, mapped_size, g_aligned_alloc0(1, sizeof(struct node_index), LARGEST_PAGE_BYTES),
        advise_through_libc};
    tracker->events = &engine->events;
    tracker->period_ns = engine->events.tuning.period_ns;
    /* The kernel stamps its records with the host's clock. */
    tracker->clock_offset_ns = recording->time_offset_ns;
    tracker_init(tracker, listener);
    if (tracker->first_arguments) {
        start_afresh(recording);
        tracker->last_exec_ns = recording->start_ns;
    }
    survey(tracker, engine->pids, recording->start_ns);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    engine->thread = g_thread_new("perf engine", record, engine);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void perf_engine_catch_up(struct perf_engine *engine)
{
    g_mutex_lock(&engine->lock);
    drain(engine, true);
    g_mutex_unlock(&engine->lock);
}

int perf_engine_find_survivor(struct perf_engine *engine)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
    drain(engine, true);
    g_autoptr(GArray) pids = followed_pids(&engine->tracker);
    int least = 0;
    for (guint i = 0; i < pids->len && engine->tracker.active; i++)
        least = MIN(least ?: G_MAXINT, g_array_index(pids, int, i));
    return least;
}

static void stop(struct perf_engine *engine)
{
    struct tracker *tracker = &engine->tracker;
    g_mutex_lock(&engine->lock);
    engine->stopping = true;
    g_mutex_unlock(&engine->lock);
    eventfd_write(engine->stop, 1);
    g_thread_join(engine->thread);
    drain(engine, true);
    records_end_all(tracker, engine->tracker.drained_ns);
    /* The kernel reports a loss only with the next sample. */
    uint64_t lost = events_count(&engine->events).lost;
    if (lost > tracker->lost_samples)
        writer_count_loss(&tracker->writer, LOSS_OVERRUN, lost - tracker->lost_samples);
    /* Closing thousands of events takes time, which is no part of the run. */
    struct recording_header *recording = tracker->writer.recording;
    if (engine->pids->len)
        recording->window_end_ns = MIN(recording->window_end_ns, engine->tracker.drained_ns);
    g_aligned_free(tracker->writer.node_index);
    tracker_deinit(tracker);
}

void perf_engine_destroy(struct perf_engine *engine)
{
    if (!engine)
        return;
    if (engine->thread)
        stop(engine);
    events_close(&engine->events);
    setrlimit(RLIMIT_NOFILE, &engine->files_limit);
    walker_destroy(engine->tracker.walker);
    g_bytes_unref(engine->tracker.first_arguments);
    g_array_unref(engine->pids);
    close(engine->stop);
    g_free(engine);
}
