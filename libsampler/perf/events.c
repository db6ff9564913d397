#include "perf/events.h"

#include "arch/perf_registers.h"
#include "format/nanoseconds.h"
#include "perf/proc.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_PASSES = 8, BUFFERED_PER_SECOND = 4 };

static struct perf_event_attr attributes_of(const struct events *events, enum event_role role,
                                            struct tuning tuning)
{
    struct perf_event_attr attributes = {.inherit = true,
                                         .exclude_kernel = !events->access.sees_kernel};
    rings_prepare_attributes(&attributes);
    if (role == ROLE_TRACKING) {
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_DUMMY;
        attributes.task = attributes.comm = attributes.comm_exec = true;
        attributes.mmap = attributes.mmap2 = attributes.context_switch = true;
        return attributes;
    }
    perf_choose_event(&attributes,
                      role == ROLE_WAITS ? MEASURE_CONTEXT_SWITCHES : events->request.measure);
    attributes.sample_type |=
        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.exclude_callchain_user = true;
    attributes.sample_regs_user = PERF_REGISTER_MASK;
    attributes.sample_stack_user = tuning.stack_bytes;
    attributes.read_format = events->access.counts_losses ? READ_FORMAT_LOST : 0;
    attributes.sample_period = role == ROLE_WAITS                        ? 1
                               : events->request.measure == MEASURE_TIME ? tuning.period_ns
                                                                         : tuning.event_period;
    if (!attributes.sample_period) {
        attributes.sample_type |= PERF_SAMPLE_PERIOD;
        attributes.freq = true;
        attributes.sample_freq = events->request.rate_hz;
    }
    return attributes;
}

/* Returns 0 or an errno value. */
static int open_on_thread(const struct events *events, struct perf_event_attr *attributes, int tid,
                          GArray *descriptors)
{
    enum ring_kind kind = attributes->task ? RING_TRACKING : RING_SAMPLES;
    const struct rings *rings = &events->rings;
    for (const struct ring *ring = rings->all; ring < rings->all + rings->count; ring++) {
        if (ring->kind != kind)
            continue;
        int fd = perf_event_open(attributes, tid, ring->cpu);
        if (fd < 0)
            return errno;
        g_array_append_val(descriptors, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return errno;
    }
    return 0;
}

/* One attempt to cover a tree that keeps growing. */
struct sweep {
    struct events *events;
    struct perf_event_attr attributes;
    GArray *pids, *descriptors;
    guint needed_pids;   /* so many of the first may not refuse */
    GHashTable *members; /* of `pids` */
    GHashTable *parents; /* of every process seen so far, by pid */
    GHashTable *opened;  /* tids */
};

static void note_parents(struct sweep *sweep, const GArray *all)
{
    for (guint i = 0; i < all->len; i++) {
        int pid = g_array_index(all, int, i);
        struct proc_stat stat;
        /* We may descend from the process ourselves. */
        if (pid != getpid() && !g_hash_table_contains(sweep->parents, GINT_TO_POINTER(pid)) &&
            proc_read_stat(pid, 0, &stat))
            g_hash_table_insert(sweep->parents, GINT_TO_POINTER(pid), GINT_TO_POINTER(stat.parent));
    }
}

static void add_descendants(struct sweep *sweep)
{
    g_autoptr(GArray) all = proc_processes();
    note_parents(sweep, all);
    for (guint before = 0; before != sweep->pids->len;) {
        before = sweep->pids->len;
        for (guint i = 0; i < all->len; i++) {
            int pid = g_array_index(all, int, i);
            void *parent = g_hash_table_lookup(sweep->parents, GINT_TO_POINTER(pid));
            if (g_hash_table_contains(sweep->members, parent) &&
                !g_hash_table_contains(sweep->events->refused, GINT_TO_POINTER(pid)) &&
                g_hash_table_add(sweep->members, GINT_TO_POINTER(pid)))
                g_array_append_val(sweep->pids, pid);
        }
    }
}

static int open_on_process(struct sweep *sweep, int pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i), cause = 0;
        if (g_hash_table_add(sweep->opened, GINT_TO_POINTER(tid)))
            cause = open_on_thread(sweep->events, &sweep->attributes, tid, sweep->descriptors);
        struct proc_stat stat;
        /* A thread that has ended may seem to refuse. */
        if (cause && cause != ESRCH &&
            (cause != EACCES ||
             (proc_read_stat(pid, tid, &stat) && !proc_state_is_dead(stat.state))))
            return cause;
    }
    return 0;
}

/* A thread that starts meanwhile may have missed its parent's events, so this looks again. It may
 * then have two of each, which perf/samples.c allows for. */
static int cover_tree(struct sweep *sweep)
{
    for (guint i = 0; i < sweep->pids->len; i++)
        g_hash_table_add(sweep->members, GINT_TO_POINTER(g_array_index(sweep->pids, int, i)));
    guint before = G_MAXUINT;
    for (int pass = 0; pass < MOST_PASSES && before != g_hash_table_size(sweep->opened); pass++) {
        before = g_hash_table_size(sweep->opened);
        if (!sweep->attributes.enable_on_exec)
            add_descendants(sweep);
        for (guint i = 0; i < sweep->pids->len; i++) {
            int pid = g_array_index(sweep->pids, int, i), cause = open_on_process(sweep, pid);
            if (cause == EACCES && i >= sweep->needed_pids) {
                g_hash_table_add(sweep->events->refused, GINT_TO_POINTER(pid));
                g_array_remove_index(sweep->pids, i--);
            } else if (cause) {
                return cause;
            }
        }
    }
    return sweep->descriptors->len ? 0 : ESRCH;
}

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

static GArray *descriptors_create(void)
{
    GArray *descriptors = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(descriptors, close_descriptor);
    return descriptors;
}

static uint64_t id_of(const GArray *descriptors, guint index)
{
    uint64_t id = 0;
    ioctl(g_array_index(descriptors, int, index), PERF_EVENT_IOC_ID, &id);
    return id;
}

/* Takes the first five fields of `sweep`. Returns 0 or an errno value. */
static int open_series(struct sweep sweep, enum event_role role)
{
    sweep.members = g_hash_table_new(NULL, NULL);
    sweep.opened = g_hash_table_new(NULL, NULL);
    sweep.parents = g_hash_table_new(NULL, NULL);
    int cause = cover_tree(&sweep);
    g_hash_table_unref(sweep.members);
    g_hash_table_unref(sweep.opened);
    g_hash_table_unref(sweep.parents);
    if (cause)
        return cause;
    struct event_series series = {id_of(sweep.descriptors, 0),
                                  id_of(sweep.descriptors, sweep.descriptors->len - 1), role,
                                  sweep.attributes.freq ? 0 : sweep.attributes.sample_period};
    g_array_append_val(sweep.events->series, series);
    return 0;
}

static bool is_used(const struct events *events, enum event_role role)
{
    return role != ROLE_WAITS || events->request.clock == SAMPLING_WALL;
}

/* Waits and events come in bursts, and get all the room that there is. */
static uint64_t wanted_ring_bytes(const struct perf_request *request)
{
    bool is_steady = request->measure == MEASURE_TIME && request->clock == SAMPLING_CPU;
    return is_steady ? (uint64_t)request->rate_hz * LARGEST_STACK_COPY / BUFFERED_PER_SECOND
                     : UINT64_MAX;
}

bool events_open(struct events *events, GArray *pids, bool at_exec, GError **error)
{
    events->series = g_array_new(false, false, sizeof(struct event_series));
    events->refused = g_hash_table_new(NULL, NULL);
    for (int role = 0; role < EVENT_ROLES; role++)
        events->descriptors[role] = descriptors_create();
    if (!rings_open(&events->rings, wanted_ring_bytes(&events->request))) {
        perf_explain_ring_failure(&events->request, errno, error);
        return false;
    }
    /* Tracking comes first, so that whatever is sampled is known. */
    for (int role = EVENT_ROLES; role-- > 0;) {
        struct sweep sweep = {events, attributes_of(events, role, events->tuning), pids,
                              events->descriptors[role], .needed_pids = 1};
        sweep.attributes.disabled = sweep.attributes.enable_on_exec = at_exec;
        int cause = is_used(events, role) ? open_series(sweep, role) : 0;
        if (cause) {
            perf_explain_event_failure(&events->request, g_array_index(pids, int, 0), cause, error);
            return false;
        }
    }
    return true;
}

bool events_retune(struct events *events, GArray *pids, struct tuning tuning)
{
    GArray *others[SAMPLING_ROLES];
    guint series_count = events->series->len;
    int cause = 0;
    for (int role = 0; role < SAMPLING_ROLES; role++) {
        others[role] = descriptors_create();
        struct sweep sweep = {events, attributes_of(events, role, tuning), pids, others[role],
                              .needed_pids = pids->len};
        cause = cause || !is_used(events, role) ? cause : open_series(sweep, role);
    }
    if (cause) {
        g_array_set_size(events->series, series_count);
    } else {
        events->lost_earlier = events_count(events).lost;
        events->tuning = tuning;
    }
    for (int role = 0; role < SAMPLING_ROLES; role++) {
        g_array_unref(cause ? others[role] : events->descriptors[role]);
        events->descriptors[role] = cause ? events->descriptors[role] : others[role];
    }
    return !cause;
}

void events_stop(struct events *events)
{
    events->lost_earlier = events_count(events).lost;
    for (int role = 0; role < EVENT_ROLES; role++)
        g_array_set_size(events->descriptors[role], 0);
}

void events_close(struct events *events)
{
    if (!events->series)
        return;
    for (int role = 0; role < EVENT_ROLES; role++)
        g_array_unref(events->descriptors[role]);
    rings_close(&events->rings);
    g_hash_table_unref(events->refused);
    g_clear_pointer(&events->series, g_array_unref);
}

const struct event_series *events_series_of(const struct events *events, uint64_t id)
{
    for (guint i = events->series->len; i-- > 0;) {
        const struct event_series *series = &g_array_index(events->series, struct event_series, i);
        if (id >= series->first_id && id <= series->last_id)
            return series;
    }
    return NULL;
}

struct event_counts events_count(const struct events *events)
{
    struct event_counts sum = {.lost = events->lost_earlier};
    for (int role = 0; role < SAMPLING_ROLES; role++)
        for (guint i = 0; i < events->descriptors[role]->len; i++) {
            struct event_counts one = {0};
            if (read(g_array_index(events->descriptors[role], int, i), &one, sizeof one) < 0)
                continue;
            sum.events += one.events;
            sum.lost += one.lost;
        }
    return sum;
}
