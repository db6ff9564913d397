#include "view/locks.h"

#include "format/search.h"
#include "profile/compare.h"
#include "view/numbering.h"
#include "view/view_internals.h"

#include <math.h>

/* A lock with less than this share of its run's waits is listed with its like. */
static const double SLIGHT_SHARE = 0.1;
/* Address space randomization leaves these bits alone. */
enum { SAME_IN_EVERY_RUN = 0xfff };

/* A lock event, cut to --time, and the trace that shows it. */
struct use {
    uint32_t process, trace;
    uint64_t address, from_ns, until_ns;
    uint32_t samples;
    enum lock_use kind;
};

/* A moment when a wait begins or ends. */
struct edge {
    uint64_t time_ns;
    int64_t waiters;  /* at first the change, and then how many there are from here on */
    double waited_ns; /* by all of them, up to here */
};

static bool use_of(const struct contention *contention, const struct profile_lock_event *event,
                   struct use *use)
{
    const struct view *view = event->use == LOCK_HELD ? contention->holding : contention->waiting;
    const struct profile *profile = view->profile;
    uint32_t thread = PROFILE_AT(profile, trace, event->trace)->thread;
    uint64_t until_ns =
        PROFILE_AT(profile, run, profile_run_of_thread(profile, thread))->offset_ns +
        event->time_ns;
    *use = (struct use){.process = PROFILE_AT(profile, thread, thread)->process,
                        .trace = view->internals->trace_of_source[event->trace],
                        .address = event->address,
                        .from_ns =
                            MAX(until_ns - MIN(until_ns, event->weight), view->options->from_ns),
                        .until_ns = MIN(until_ns, view->options->to_ns),
                        .samples = event->samples,
                        .kind = event->use};
    return use->trace != NO_INDEX && use->from_ns < use->until_ns;
}

static int compare_locks(const void *left, const void *right)
{
    const struct use *a = left, *b = right;
    return ASCENDING(a->process, b->process) ?: ASCENDING(a->address, b->address);
}

static int compare_edges(const void *left, const void *right)
{
    return ASCENDING(((const struct edge *)left)->time_ns, ((const struct edge *)right)->time_ns);
}

static GArray *edges_of_waits(const struct use *uses, size_t count)
{
    GArray *edges = g_array_new(false, false, sizeof(struct edge));
    for (size_t i = 0; i < count; i++) {
        struct edge ends[] = {{uses[i].from_ns, 1, 0}, {uses[i].until_ns, -1, 0}};
        if (uses[i].kind != LOCK_HELD)
            g_array_append_vals(edges, ends, G_N_ELEMENTS(ends));
    }
    g_array_sort(edges, compare_edges);
    for (uint32_t i = 1; i < edges->len; i++) {
        struct edge *edge = &g_array_index(edges, struct edge, i);
        edge->waited_ns =
            edge[-1].waited_ns + (double)edge[-1].waiters * (edge->time_ns - edge[-1].time_ns);
        edge->waiters += edge[-1].waiters;
    }
    return edges;
}

static double waited_until(const GArray *edges, uint64_t time_ns)
{
    const struct edge *all = (const struct edge *)edges->data;
    const struct edge *last =
        all + PARTITION_POINT(i, edges->len - 1, all[i + 1].time_ns <= time_ns);
    return last->waited_ns + (double)last->waiters * (time_ns - MIN(time_ns, last->time_ns));
}

static void add_trace(GArray *traces, const struct view *view, const struct use *use,
                      uint64_t weight)
{
    struct view_trace trace = *VIEW_AT(view, trace, use->trace);
    trace.amount = (struct amount){.samples = use->samples, .weight = weight};
    g_array_append_val(traces, trace);
}

/* A holder's sample counts for the time that others waited during it. Holds that are far shorter
 * than a period may never meet a sampled wait, and then each counts for its own time. */
static void blame_holders(struct contended_lock *lock, const struct view *view,
                          const struct use *uses, size_t count)
{
    g_autoptr(GArray) edges = edges_of_waits(uses, count);
    g_autofree double *met = g_new0(double, count);
    double all_met = 0, all_held = 0;
    for (size_t i = 0; i < count; i++) {
        if (uses[i].kind != LOCK_HELD)
            continue;
        met[i] = waited_until(edges, uses[i].until_ns) - waited_until(edges, uses[i].from_ns);
        all_met += met[i];
        all_held += uses[i].until_ns - uses[i].from_ns;
    }
    for (size_t i = 0; i < count; i++) {
        if (uses[i].kind != LOCK_HELD)
            continue;
        double share =
            all_met > 0 ? met[i] / all_met : (uses[i].until_ns - uses[i].from_ns) / all_held;
        if (share > 0)
            add_trace(lock->holders, view, &uses[i], llround(share * lock->waited.weight));
    }
}

static void clear_lock(void *lock)
{
    g_array_unref(((struct contended_lock *)lock)->waiters);
    g_array_unref(((struct contended_lock *)lock)->holders);
}

static GArray *locks_create(void)
{
    GArray *locks = g_array_new(false, false, sizeof(struct contended_lock));
    g_array_set_clear_func(locks, clear_lock);
    return locks;
}

static struct contended_lock empty_lock(uint32_t process, uint64_t address)
{
    return (struct contended_lock){.process = process,
                                   .address = address,
                                   .waiters = g_array_new(false, false, sizeof(struct view_trace)),
                                   .holders = g_array_new(false, false, sizeof(struct view_trace))};
}

static void add_lock(GArray *locks, const struct contention *contention, const struct use *uses,
                     size_t count)
{
    struct contended_lock lock = empty_lock(uses->process, uses->address);
    for (const struct use *use = uses; use < uses + count; use++) {
        if (use->kind == LOCK_HELD)
            continue;
        lock.is_rwlock = use->kind == LOCK_RWLOCK_AWAITED;
        amount_add(&lock.waited, (struct amount){.samples = use->samples,
                                                 .weight = use->until_ns - use->from_ns});
        add_trace(lock.waiters, contention->waiting, use, use->until_ns - use->from_ns);
    }
    if (!lock.waited.weight) {
        clear_lock(&lock);
        return;
    }
    blame_holders(&lock, contention->holding, uses, count);
    g_array_append_val(locks, lock);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct contended_lock *a = left, *b = right;
    return DESCENDING(a->waited.weight, b->waited.weight);
}

static GArray *single_locks(const struct contention *contention)
{
    const struct profile *profile = contention->waiting->profile;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct use));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, lock_event); i++) {
        struct use use;
        if (use_of(contention, PROFILE_AT(profile, lock_event, i), &use))
            g_array_append_val(list, use);
    }
    g_array_sort(list, compare_locks);
    const struct use *uses = (const struct use *)list->data;
    GArray *locks = locks_create();
    for (uint32_t first = 0, next = 0; first < list->len; first = next) {
        while (next < list->len && compare_locks(&uses[first], &uses[next]) == 0)
            next++;
        add_lock(locks, contention, uses + first, next - first);
    }
    g_array_sort(locks, heaviest_first);
    return locks;
}

/* The line that waited longest and its caller, since the line may be in a wrapper for all locks. */
static struct key main_waiter(const struct view *view, const struct contended_lock *lock)
{
    g_auto(numbering) lines = {0};
    g_autofree uint64_t *weights = g_new0(uint64_t, lock->waiters->len);
    uint32_t heaviest = 0;
    for (uint32_t i = 0; i < lock->waiters->len; i++) {
        const struct view_trace *trace = &g_array_index(lock->waiters, struct view_trace, i);
        const struct view_node *node = VIEW_AT(view, node, trace->node);
        uint32_t caller =
            node->parent == NO_INDEX ? NO_INDEX : VIEW_AT(view, node, node->parent)->frame;
        uint32_t line = number_of(&lines, key_of_pair(node->frame, caller));
        weights[line] += trace->amount.weight;
        heaviest = weights[line] > weights[heaviest] ? line : heaviest;
    }
    return lines.count ? lines.keys[heaviest] : (struct key){0};
}

static uint32_t count_threads(const struct view *view, const GArray *traces)
{
    g_auto(numbering) threads = {0};
    for (uint32_t i = 0; i < traces->len; i++) {
        uint32_t source = g_array_index(traces, struct view_trace, i).source;
        const struct profile_thread *thread =
            PROFILE_AT(view->profile, thread, PROFILE_AT(view->profile, trace, source)->thread);
        number_of(&threads, key_of_pair(thread->process, thread->tid));
    }
    return threads.count;
}

static uint32_t run_of(const struct profile *profile, const struct contended_lock *lock)
{
    return PROFILE_AT(profile, process, lock->process)->run;
}

static void group_locks(struct contention *contention, const GArray *singles)
{
    const struct view *view = contention->waiting;
    const struct contended_lock *first = (const void *)singles->data;
    g_autofree uint64_t *of_run = g_new0(uint64_t, PROFILE_COUNT(view->profile, run));
    for (uint32_t i = 0; i < singles->len; i++)
        of_run[run_of(view->profile, &first[i])] += first[i].waited.weight;
    g_auto(numbering) groups = {0};
    for (uint32_t i = 0; i < singles->len; i++) {
        const struct contended_lock *lock = &first[i];
        struct key key = main_waiter(view, lock);
        if (lock->waited.weight >= SLIGHT_SHARE * of_run[run_of(view->profile, lock)])
            key.first = GSIZE_TO_POINTER((lock->address & SAME_IN_EVERY_RUN) + 1);
        key.second = GINT_TO_POINTER(lock->is_rwlock);
        uint32_t index = number_of(&groups, key);
        if (index == contention->locks->len) {
            struct contended_lock fresh = empty_lock(lock->process, lock->address);
            g_array_append_val(contention->locks, fresh);
        }
        struct contended_lock *group =
            &g_array_index(contention->locks, struct contended_lock, index);
        group->is_rwlock = lock->is_rwlock;
        group->count++;
        amount_add(&group->waited, lock->waited);
        amount_add(&contention->waited, lock->waited);
        g_array_append_vals(group->waiters, lock->waiters->data, lock->waiters->len);
        g_array_append_vals(group->holders, lock->holders->data, lock->holders->len);
    }
    for (uint32_t i = 0; i < contention->locks->len; i++) {
        struct contended_lock *group = &g_array_index(contention->locks, struct contended_lock, i);
        group->threads = count_threads(view, group->waiters);
    }
    g_array_sort(contention->locks, heaviest_first);
}

/* The options that select samples say whose waits matter, and not who may be to blame. */
static void unfilter(struct contention *contention)
{
    const struct view *view = contention->waiting;
    g_autofree char *filters = view_describe_filters(view);
    if (!*filters)
        return;
    struct view_options *options = contention->unfiltered_options = view_options_create();
    options->frames = view->folded ? FRAMES_MINE : FRAMES_ALL;
    options->granularity = view->options->granularity;
    options->full_names = view->options->full_names;
    g_ptr_array_unref(options->path_rules);
    options->path_rules = g_ptr_array_ref(view->options->path_rules);
    contention->holding = contention->unfiltered = view_create(view->profile, options);
}

struct contention *contention_create(const struct view *view)
{
    struct contention *contention = g_new(struct contention, 1);
    *contention = (struct contention){.waiting = view, .holding = view, .locks = locks_create()};
    if (!view_is_wall(view) || !PROFILE_COUNT(view->profile, lock_event))
        return contention;
    unfilter(contention);
    g_autoptr(GArray) singles = single_locks(contention);
    group_locks(contention, singles);
    return contention;
}

void contention_destroy(struct contention *contention)
{
    g_array_unref(contention->locks);
    view_destroy(contention->unfiltered);
    view_options_destroy(contention->unfiltered_options);
    g_free(contention);
}

struct view view_with_traces(const struct view *view, GArray *traces)
{
    struct view copy = *view;
    copy.trace_table = traces;
    copy.total = (struct amount){0};
    for (uint32_t i = 0; i < traces->len; i++)
        amount_add(&copy.total, VIEW_AT(&copy, trace, i)->amount);
    return copy;
}
