#include "view/idle.h"

#include "profile/compare.h"
#include "view/lifetimes.h"
#include "view/numbering.h"
#include "view/view_internals.h"

enum {
    LEAST_POOL_THREADS = 3,
    WAIT_LOCATIONS = 4, /* how far above the system call the kind of wait is looked for */
    LOCK_LOCATIONS = 8, /* a runtime may build its locks on conditions */
};

enum wait_kind {
    NEVER_IDLE,   /* running, or contending */
    ON_CONDITION, /* or on a semaphore */
    LISTENING,    /* in poll, accept and the like */
    JOINING,
    SLEEP_OR_READ, /* which may be the slow work itself */
    WAIT_KINDS,
};

/* The least share of its thread's time that makes a wait idle. */
static const double IDLE_SHARES[] = {
    [ON_CONDITION] = 0.5, [LISTENING] = 0.5, [JOINING] = 0.5, [SLEEP_OR_READ] = 0.99};

/* A wait is idle only beside other work that takes this share of its time. */
static const double LEAST_OTHER_WORK = 0.1;

/* A thread with less than this outside of its waits is dormant. */
static const double LEAST_ACTIVE_SHARE = 0.1;

/* All of one thread's time of one kind at one node. */
struct wait {
    uint32_t thread;
    uint32_t place; /* the node and the kind, since one folded row may wait in several ways */
    enum wait_kind kind;
    enum thread_state state;
    uint64_t ns;
    bool idle;
};

#define WAIT_AT(waits, index) (&g_array_index(waits, struct wait, index))

static uint32_t above_kernel(const struct profile *profile, uint32_t node)
{
    for (; node != NO_INDEX; node = PROFILE_AT(profile, node, node)->parent) {
        uint32_t location = PROFILE_AT(profile, node, node)->location;
        uint32_t module = PROFILE_AT(profile, location, location)->module;
        if (PROFILE_AT(profile, module, module)->kind != MODULE_KERNEL)
            break;
    }
    return node;
}

static enum wait_kind kind_of(const struct view *view, const struct profile_trace *trace)
{
    if (trace->state != STATE_LOCK && trace->state != STATE_SLEEP && trace->state != STATE_IO)
        return NEVER_IDLE;
    enum wait_kind kind = trace->state == STATE_LOCK ? ON_CONDITION : SLEEP_OR_READ;
    uint32_t node = above_kernel(view->profile, trace->node);
    for (int up = 0; up < LOCK_LOCATIONS && node != NO_INDEX; up++) {
        const struct profile_node *at = PROFILE_AT(view->profile, node, node);
        uint32_t count;
        const struct marked_frame *marked =
            frames_of_location(view->internals->frames, at->location, &count);
        while (count-- > 0) {
            if (marked[count].marks & MARK_USER)
                return kind;
            if (marked[count].marks & MARK_CONTENDS)
                return NEVER_IDLE;
            if (up >= WAIT_LOCATIONS)
                continue;
            if (marked[count].marks & MARK_LISTENS)
                kind = LISTENING;
            if (marked[count].marks & MARK_JOINS)
                kind = JOINING;
        }
        node = at->parent;
    }
    return kind;
}

/* Returns struct wait, idle if it takes enough of its thread's time. Fills `wait_of_trace`. */
static GArray *gather_waits(const struct view *view, uint32_t *wait_of_trace)
{
    GArray *waits = g_array_new(false, false, sizeof(struct wait));
    g_autofree uint64_t *thread_ns = g_new0(uint64_t, PROFILE_COUNT(view->profile, thread));
    g_auto(numbering) numbers = {0};
    g_autofree bool *in_contention = g_new0(bool, PROFILE_COUNT(view->profile, trace));
    for (uint32_t i = 0; i < PROFILE_COUNT(view->profile, lock_event); i++)
        in_contention[PROFILE_AT(view->profile, lock_event, i)->trace] = true;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        struct wait wait = {.thread = view_source(view, i)->thread,
                            .state = view_source(view, i)->state,
                            .kind = in_contention[trace->source]
                                        ? NEVER_IDLE
                                        : kind_of(view, view_source(view, i))};
        thread_ns[wait.thread] += trace->amount.weight;
        wait.place = wait.kind == NEVER_IDLE ? 0 : trace->node * WAIT_KINDS + wait.kind;
        wait_of_trace[i] = number_of(&numbers, key_of_pair(wait.thread, wait.place));
        if (wait_of_trace[i] == waits->len)
            g_array_append_val(waits, wait);
        WAIT_AT(waits, wait_of_trace[i])->ns += trace->amount.weight;
    }
    for (uint32_t i = 0; i < waits->len; i++) {
        struct wait *wait = WAIT_AT(waits, i);
        wait->idle = wait->kind != NEVER_IDLE &&
                     wait->ns >= IDLE_SHARES[wait->kind] * thread_ns[wait->thread];
    }
    return waits;
}

/* The start or the end of a thread that idles at a place. */
struct edge {
    uint32_t place;
    int step;
    uint64_t time_ns;
};

static int compare_edges(const void *first, const void *second)
{
    const struct edge *a = first, *b = second;
    return ASCENDING(a->place, b->place) ?: ASCENDING(a->time_ns, b->time_ns) ?: b->step - a->step;
}

/* For each place, the most threads that idle there and live at once. A script's commands, one after
 * another, are no pool. */
static uint32_t *count_pool_threads(const struct view *view, const GArray *waits)
{
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    for (uint32_t i = 0; i < waits->len; i++) {
        const struct wait *wait = WAIT_AT(waits, i);
        const struct profile_thread *thread = PROFILE_AT(view->profile, thread, wait->thread);
        struct edge life[] = {{wait->place, 1, thread->start_ns},
                              {wait->place, -1, thread->end_ns}};
        if (wait->idle)
            g_array_append_vals(edges, life, G_N_ELEMENTS(life));
    }
    g_array_sort(edges, compare_edges);
    uint32_t *most = g_new0(uint32_t, (size_t)VIEW_COUNT(view, node) * WAIT_KINDS);
    int64_t alive = 0;
    for (uint32_t i = 0; i < edges->len; i++) {
        const struct edge *edge = &g_array_index(edges, struct edge, i);
        alive += edge->step;
        most[edge->place] = MAX(most[edge->place], alive);
    }
    return most;
}

/* The time of what could be the program's real business, while some threads wait in this way. */
static uint64_t other_work_ns(const GArray *waits, const bool *waiters, enum wait_kind kind)
{
    uint64_t others_ns[WAIT_KINDS] = {0}, own_ns = 0;
    for (uint32_t i = 0; i < waits->len; i++) {
        const struct wait *wait = WAIT_AT(waits, i);
        if (!waiters[wait->thread])
            others_ns[wait->kind] += wait->ns;
        else if (wait->kind != kind)
            own_ns += wait->ns;
    }
    uint64_t work_ns = others_ns[NEVER_IDLE] + others_ns[SLEEP_OR_READ];
    if (kind != SLEEP_OR_READ)
        work_ns += others_ns[LISTENING]; /* a listener hands out work */
    if (kind == ON_CONDITION)
        work_ns += MIN(own_ns, others_ns[ON_CONDITION]); /* a thread awaits the pool's results */
    return work_ns;
}

/* If the other threads only wait for a pool, as in a join, then its waits are the whole story. */
static void keep_slow_waits(GArray *waits, const struct profile *profile,
                            const uint32_t *threads_at_place, enum wait_kind kind)
{
    g_autofree bool *waiters = g_new0(bool, PROFILE_COUNT(profile, thread));
    for (uint32_t i = 0; i < waits->len; i++) {
        const struct wait *wait = WAIT_AT(waits, i);
        /* A lone sleeper, such as a timer thread, is no reason to set the others aside. */
        bool counts = kind == SLEEP_OR_READ || threads_at_place[wait->place] >= LEAST_POOL_THREADS;
        waiters[wait->thread] |= wait->idle && wait->kind == kind && counts;
    }
    uint64_t work_ns = other_work_ns(waits, waiters, kind);
    for (uint32_t i = 0; i < waits->len; i++) {
        struct wait *wait = WAIT_AT(waits, i);
        wait->idle &= wait->kind != kind || work_ns >= LEAST_OTHER_WORK * wait->ns;
    }
}

static void find_idle_pools(GArray *waits, const struct view *view)
{
    g_autofree uint32_t *threads_at_place = count_pool_threads(view, waits);
    for (enum wait_kind kind = ON_CONDITION; kind < WAIT_KINDS; kind++)
        keep_slow_waits(waits, view->profile, threads_at_place, kind);
    for (uint32_t i = 0; i < waits->len; i++)
        WAIT_AT(waits, i)->idle &= threads_at_place[WAIT_AT(waits, i)->place] >= LEAST_POOL_THREADS;
}

/* What a thread's time says of its part in the program. */
struct thread_use {
    uint64_t all_ns, active_ns, input_ns; /* the last is in reading or listening */
};

/* A main thread's wait for its workers is the program's own time, and so may a read be, or outside
 * a server a sleep or a child.
 */
static bool may_be_background(const struct wait *wait, const struct profile *profile,
                              bool is_server)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, wait->thread);
    if (wait->state == STATE_LOCK)
        return thread->tid != PROFILE_AT(profile, process, thread->process)->pid;
    return wait->state == STATE_SLEEP ? is_server : wait->kind == LISTENING;
}

/* A server's background threads and helper processes each wait alone, beside those that work. */
static void find_dormant_threads(GArray *waits, const struct profile *profile)
{
    uint32_t count = PROFILE_COUNT(profile, thread);
    g_autofree struct thread_use *uses = g_new0(struct thread_use, count);
    bool is_server = false;
    for (uint32_t i = 0; i < waits->len; i++) {
        const struct wait *wait = WAIT_AT(waits, i);
        struct thread_use *use = &uses[wait->thread];
        use->all_ns += wait->ns;
        if (wait->kind == NEVER_IDLE)
            use->active_ns += wait->ns;
        else if (wait->state == STATE_IO)
            use->input_ns += wait->ns;
        is_server |= wait->kind == LISTENING;
    }
    g_autofree bool *active = g_new(bool, count), *in_charge = g_new(bool, count);
    for (uint32_t i = 0; i < count; i++) {
        double least_ns = MAX(1, LEAST_ACTIVE_SHARE * uses[i].all_ns);
        active[i] = uses[i].active_ns >= least_ns;
        in_charge[i] = uses[i].active_ns + uses[i].input_ns >= least_ns;
    }
    g_autoptr(GArray) working = lifetimes_of(profile, active);
    g_autoptr(GArray) working_or_listening = lifetimes_of(profile, in_charge);
    for (uint32_t i = 0; i < waits->len; i++) {
        struct wait *wait = WAIT_AT(waits, i);
        if (!active[wait->thread] && wait->kind != NEVER_IDLE &&
            may_be_background(wait, profile, is_server))
            wait->idle |=
                lifetimes_accompany(in_charge[wait->thread] ? working : working_or_listening,
                                    PROFILE_AT(profile, thread, wait->thread));
    }
}

static int heaviest_first(const void *first, const void *second)
{
    const struct idle_pool *a = first, *b = second;
    return DESCENDING(a->amount.weight, b->amount.weight);
}

static bool wants_idle(const struct view_options *options)
{
    return options->keep_idle || options->by != BY_NOTHING || options->threads->len ||
           options->focus->len || options->root->len || options->callers->len ||
           options->zones->len;
}

GArray *view_set_idle_aside(struct view *view)
{
    GArray *pools = g_array_new(false, true, sizeof(struct idle_pool));
    if (wants_idle(view->options) || !view_is_wall(view))
        return pools;
    g_autofree bool *idle = g_new0(bool, VIEW_COUNT(view, trace));
    g_autofree uint32_t *wait_of_trace = index_array_new(VIEW_COUNT(view, trace));
    g_autoptr(GArray) waits = gather_waits(view, wait_of_trace);
    find_idle_pools(waits, view);
    find_dormant_threads(waits, view->profile);
    g_autofree uint32_t *threads_at_place = count_pool_threads(view, waits);

    g_autofree uint32_t *pool_of_place = index_array_new(VIEW_COUNT(view, node) * WAIT_KINDS);
    uint64_t left = view->total.samples;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        idle[i] = WAIT_AT(waits, wait_of_trace[i])->idle;
        if (!idle[i])
            continue;
        uint32_t place = WAIT_AT(waits, wait_of_trace[i])->place;
        if (pool_of_place[place] == NO_INDEX) {
            pool_of_place[place] = pools->len;
            struct idle_pool pool = {.frame = VIEW_AT(view, node, trace->node)->frame,
                                     .callee = trace->callee,
                                     .threads = threads_at_place[place],
                                     .state = view_source(view, i)->state};
            g_array_append_val(pools, pool);
        }
        amount_add(&g_array_index(pools, struct idle_pool, pool_of_place[place]).amount,
                   trace->amount);
        left -= trace->amount.samples;
    }
    if (left == 0)
        g_array_set_size(pools, 0);
    if (pools->len)
        view_drop_traces(view, idle);
    g_array_sort(pools, heaviest_first);
    return pools;
}
