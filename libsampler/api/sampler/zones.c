/* Beginning and ending zones. Most end in the reverse order of their start, which is the fast way;
 * pairs, longjmp and coroutines may end them in any. */
#include "capture/threads/threads.h"
#include "capture/zones/thread_zones.h"
#include "sprof.h"

#include <errno.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(condition, 0)

static inline void set_busy(struct thread_zones *zones, bool busy)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    zones->busy = busy;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Reads the clock, and gives the time since the last reading to the innermost zone. No two
 * readings are equal, so a zone is known by its start. */
static inline uint64_t advance(struct thread_zones *zones)
{
    uint64_t now_ns = zone_clock_read(&zones->clock);
    now_ns = now_ns > zones->last_ns ? now_ns : zones->last_ns + 1;
    zones->top->self_ns += now_ns - zones->last_ns;
    return zones->last_ns = now_ns;
}

ALWAYS_INLINE uint64_t push(struct thread *thread, struct thread_zones *zones,
                            struct zone_path *path, uint32_t flags)
{
    uint64_t now_ns = advance(zones);
    if (UNLIKELY(!recording_is_active(zones->writer.activity, now_ns)))
        return 0;
    *++zones->top = (struct open_zone){.path = path, .start_ns = now_ns, .flags = flags};
    thread->zone = path->ref;
    if (flags & ZONE_IS_PAIR)
        path->alone->open_pairs++;
    return now_ns;
}

ALWAYS_INLINE uint64_t key_of(struct sprof_site_ *site, const char *name)
{
    uint64_t key = site ? __atomic_load_n(&site->key, __ATOMIC_ACQUIRE) : 0;
    if (key)
        return key;
    key = zone_name_key(name);
    if (site) {
        __atomic_store_n(&site->name, name, __ATOMIC_RELAXED);
        __atomic_store_n(&site->key, key, __ATOMIC_RELEASE);
    }
    return key;
}

/* The calling thread, with its zones marked busy. NULL costs a timing, which is counted. */
static struct thread *claim_thread(void)
{
    int error = errno;
    struct thread *thread = this_thread.thread ?: thread_adopt_caller();
    thread = thread && thread_zones_prepare(thread) ? thread : NULL;
    errno = error;
    if (!thread || thread->zones->busy) {
        if (sampler.running)
            count_loss(LOSS_ZONES, 1);
        return NULL;
    }
    set_busy(thread->zones, true);
    return thread;
}

/* While some thread is in sprof_bench, the macros let every thread in. */
static bool is_paused_here(void)
{
    const struct thread *thread = this_thread.thread;
    const struct recording_header *activity =
        thread ? activity_of(thread) : sampler.writer.recording;
    return !activity || recording_is_paused(activity);
}

__attribute__((noinline)) static uint64_t enter_slowly(struct sprof_site_ *site, const char *name,
                                                       uint32_t flags)
{
    struct thread *thread = name && !is_paused_here() ? claim_thread() : NULL;
    if (!thread)
        return 0;
    struct thread_zones *zones = thread->zones;
    struct zone_paths *paths = &zones->paths;
    uint64_t key = key_of(site, name), start_ns = 0;
    struct zone_path *path = zone_paths_enter(paths, zones->top->path, key, name);
    if (path && flags && !path->alone)
        path->alone = zone_paths_enter(paths, paths->root, key, name);
    if (path && (!flags || path->alone) &&
        (zones->top < zones->last_slot || thread_zones_grow(zones)))
        start_ns = push(thread, zones, path, flags);
    else
        count_loss(LOSS_ZONES, 1);
    set_busy(zones, false);
    return start_ns;
}

ALWAYS_INLINE uint64_t enter(struct sprof_site_ *site, const char *name, uint32_t flags)
{
    struct thread *thread = this_thread.thread;
    struct thread_zones *zones = thread ? thread->zones : NULL;
    if (UNLIKELY(!site || !zones || zones->busy || !zones->ready))
        return enter_slowly(site, name, flags);
    set_busy(zones, true);
    struct zone_path *path = zone_paths_find(&zones->paths, zones->top->path,
                                             __atomic_load_n(&site->key, __ATOMIC_RELAXED));
    if (UNLIKELY(!path || zones->top == zones->last_slot || (flags && !path->alone))) {
        set_busy(zones, false);
        return enter_slowly(site, name, flags);
    }
    uint64_t start_ns = push(thread, zones, path, flags);
    set_busy(zones, false);
    return start_ns;
}

uint64_t sprof_zone_enter_(struct sprof_site_ *site, const char *name)
{
    return enter(site, name, 0);
}

ALWAYS_INLINE void end_innermost(struct thread *thread, struct thread_zones *zones)
{
    uint64_t now_ns = advance(zones);
    const struct open_zone *zone = zones->top--;
    thread->zone = zones->top->path->ref;
    zone_writer_add(&zones->writer, zone->path, zone->start_ns, now_ns - zone->start_ns,
                    zone->self_ns);
}

/* Ends a zone that need not be the innermost. Those above it go on without it; but scopes inside a
 * scope that has ended were left by a longjmp or a coroutine, and are forgotten. */
static void end_anywhere(struct thread *thread, struct open_zone *at)
{
    struct thread_zones *zones = thread->zones;
    struct open_zone ended = *at, *kept = at - 1;
    for (const struct open_zone *above = at + 1; above <= zones->top; above++) {
        if (!((ended.flags | above->flags) & ZONE_IS_PAIR)) {
            ended.self_ns += above->self_ns;
            continue;
        }
        struct zone_path *path =
            zone_paths_enter(&zones->paths, kept->path, above->path->key, above->path->name);
        if (path && !path->alone)
            path->alone = above->path->alone;
        *++kept = *above;
        kept->path = path ?: kept->path;
    }
    zones->top = kept;
    thread->zone = kept->path->ref;
    if (!(ended.flags & ZONE_INHERITED))
        zone_writer_add_with_room(&zones->writer, ended.path, ended.start_ns,
                                  zones->last_ns - ended.start_ns, ended.self_ns);
}

/* A coroutine's zone may have been forgotten, or begun on another thread. */
static void end_stray(struct thread_zones *zones, const struct sprof_site_ *site, uint64_t start_ns)
{
    struct zone_path *path =
        site ? zone_paths_enter(&zones->paths, zones->paths.root, site->key, site->name) : NULL;
    uint64_t duration_ns = zones->last_ns > start_ns ? zones->last_ns - start_ns : 0;
    if (path)
        zone_writer_add_with_room(&zones->writer, path, start_ns, duration_ns, duration_ns);
    else
        count_loss(LOSS_ZONES, 1);
}

__attribute__((noinline)) static void leave_slowly(const struct sprof_site_ *site,
                                                   uint64_t start_ns)
{
    struct thread *thread = claim_thread();
    if (!thread)
        return;
    struct thread_zones *zones = thread->zones;
    advance(zones);
    struct open_zone *zone = zones->top;
    while (zone->start_ns > start_ns)
        zone--;
    if (zone->start_ns == start_ns && !(zone->flags & ZONE_IS_PAIR))
        end_anywhere(thread, zone);
    else
        end_stray(zones, site, start_ns);
    set_busy(zones, false);
}

void sprof_zone_leave_(struct sprof_site_ *site, uint64_t start_ns)
{
    struct thread *thread = this_thread.thread;
    struct thread_zones *zones = thread ? thread->zones : NULL;
    if (UNLIKELY(!zones || zones->busy || zones->top->start_ns != start_ns || zones->top->flags)) {
        leave_slowly(site, start_ns);
        return;
    }
    set_busy(zones, true);
    end_innermost(thread, zones);
    set_busy(zones, false);
}

void sprof_zone_begin_(struct sprof_site_ *site, const char *name)
{
    if (!__atomic_load_n(&sprof_zone_gate_.pairs_begun, __ATOMIC_RELAXED))
        __atomic_store_n(&sprof_zone_gate_.pairs_begun, true, __ATOMIC_RELAXED);
    enter(site, name, ZONE_IS_PAIR);
}

__attribute__((noinline)) static void end_pair_slowly(struct thread *thread, uint64_t key)
{
    struct thread_zones *zones = thread->zones;
    struct zone_path *alone = zone_paths_find(&zones->paths, zones->paths.root, key);
    if (!alone || !alone->open_pairs)
        return;
    advance(zones);
    alone->open_pairs--;
    struct open_zone *zone = zones->top;
    while (zone->path->key != key || !(zone->flags & ZONE_IS_PAIR))
        zone--;
    end_anywhere(thread, zone);
}

void sprof_zone_end_(struct sprof_site_ *site, const char *name)
{
    struct thread *thread = this_thread.thread;
    struct thread_zones *zones = thread ? thread->zones : NULL;
    if (!zones || zones->top == zones->bottom || zones->busy || !name)
        return;
    set_busy(zones, true);
    uint64_t key = key_of(site, name);
    if (UNLIKELY(zones->top->path->key != key || zones->top->flags != ZONE_IS_PAIR)) {
        end_pair_slowly(thread, key);
    } else {
        zones->top->path->alone->open_pairs--;
        end_innermost(thread, zones);
    }
    set_busy(zones, false);
}
