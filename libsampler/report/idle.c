#include "report/idle.h"

#include "profile/compare.h"
#include "report/numbering.h"
#include "report/view_internals.h"

enum {
    LEAST_POOL_THREADS = 3,
    WAIT_LOCATIONS = 4, /* how far above the system call the kind of wait is looked for */
};

/* The least share of its thread's time that makes a wait idle. A sleep or a read may be the slow
 * work itself, unless the thread does next to nothing else. */
static const double NEVER = 2, WAITING_FOR_WORK = 0.5, ANY_OTHER_WAIT = 0.99;

static double idle_share(const struct view *view, const struct profile_trace *trace)
{
    if (trace->state == STATE_RUNNING)
        return NEVER;
    double share = trace->state == STATE_LOCK ? WAITING_FOR_WORK : ANY_OTHER_WAIT;
    uint32_t node = trace->node;
    for (int up = 0; up < WAIT_LOCATIONS && node != NO_INDEX; up++) {
        const struct profile_node *at = PROFILE_AT(view->profile, node, node);
        uint32_t count;
        const struct marked_frame *marked =
            frames_of_location(view->internals->frames, at->location, &count);
        while (count-- > 0) {
            if (marked[count].marks & MARK_USER)
                return share;
            if (marked[count].marks & MARK_CONTENDS)
                return NEVER;
            if (marked[count].marks & MARK_LISTENS)
                share = WAITING_FOR_WORK;
        }
        node = at->parent;
    }
    return share;
}

/* Marks the traces in which a thread idles, and counts such threads at each node. */
static void find_idling(const struct view *view, bool *idle, uint32_t *threads_at_node)
{
    uint32_t count = VIEW_COUNT(view, trace);
    g_autofree uint64_t *thread_ns = g_new0(uint64_t, PROFILE_COUNT(view->profile, thread));
    g_autofree uint32_t *wait_of_trace = index_array_new(count);
    g_autofree uint64_t *wait_ns = g_new0(uint64_t, count);
    g_auto(numbering) waits = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t thread = view_source(view, i)->thread;
        thread_ns[thread] += trace->amount.weight_ns;
        if (idle_share(view, view_source(view, i)) == NEVER)
            continue;
        wait_of_trace[i] = number_of(&waits, key_of_pair(thread, trace->node));
        wait_ns[wait_of_trace[i]] += trace->amount.weight_ns;
    }
    g_autofree bool *counted = g_new0(bool, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t wait = wait_of_trace[i];
        const struct profile_trace *source = view_source(view, i);
        idle[i] = wait != NO_INDEX &&
                  wait_ns[wait] >= idle_share(view, source) * thread_ns[source->thread];
        if (idle[i] && !counted[wait]) {
            counted[wait] = true;
            threads_at_node[VIEW_AT(view, trace, i)->node]++;
        }
    }
}

static int heaviest_first(const void *first, const void *second)
{
    const struct idle_pool *a = first, *b = second;
    return DESCENDING(a->amount.weight_ns, b->amount.weight_ns);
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
    g_autofree uint32_t *threads_at_node = g_new0(uint32_t, VIEW_COUNT(view, node));
    find_idling(view, idle, threads_at_node);

    g_autofree uint32_t *pool_of_node = index_array_new(VIEW_COUNT(view, node));
    uint64_t left = view->total.samples;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        idle[i] &= threads_at_node[trace->node] >= LEAST_POOL_THREADS;
        if (!idle[i])
            continue;
        if (pool_of_node[trace->node] == NO_INDEX) {
            pool_of_node[trace->node] = pools->len;
            struct idle_pool pool = {.frame = VIEW_AT(view, node, trace->node)->frame,
                                     .callee = trace->callee,
                                     .threads = threads_at_node[trace->node],
                                     .state = view_source(view, i)->state};
            g_array_append_val(pools, pool);
        }
        amount_add(&g_array_index(pools, struct idle_pool, pool_of_node[trace->node]).amount,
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
