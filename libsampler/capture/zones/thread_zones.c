#include "capture/zones/thread_zones.h"

#include "capture/zones/zones.h"
#include "sprof.h"

#include <string.h>

enum {
    FIRST_OPEN_ZONES = 32,
    /* After this many have ended in a generation, new threads take turns in shared totals. */
    THREADS_KEPT_APART = 4096,
};
#define POOL_NAME "(later threads)"

/* Written under the lock of the threads. The count starts anew in each generation. */
static struct {
    int pid;
    uint32_t generation, ended;
    recording_ref owner; /* of the shared totals: a thread's record that never ends */
} pool;

static const uint64_t always_paused = 1;
struct sprof_gate_ sprof_zone_gate_ = {.pause_word = &always_paused};

void zones_update_gate(void)
{
    static const uint64_t never_paused = 0;
    const uint64_t *word = threads_in_bench           ? &never_paused
                           : sampler.writer.recording ? &sampler.writer.recording->pause_word
                                                      : &always_paused;
    /* In a fork child, a store would copy the page. */
    if (sprof_zone_gate_.pause_word != word)
        __atomic_store_n(&sprof_zone_gate_.pause_word, word, __ATOMIC_RELEASE);
}

static struct thread_zones *create(void)
{
    struct arena arena = {0};
    struct thread_zones *zones = arena_take(&arena, sizeof *zones);
    if (!zones)
        return NULL;
    zones->arena = arena;
    zones->top = zones->bottom = arena_take(&zones->arena, FIRST_OPEN_ZONES * sizeof *zones->top);
    if (!zones->bottom || !zone_paths_init(&zones->paths, &zones->arena)) {
        arena_free(zones->arena);
        return NULL;
    }
    zones->last_slot = zones->bottom + FIRST_OPEN_ZONES - 1;
    zones->bottom->path = zones->paths.root;
    zones->writer.paths = &zones->paths;
    zones->recording_id = sampler.writer.recording->id;
    zone_clock_init(&zones->clock);
    return zones;
}

static void hand_to(struct thread_zones *zones, const struct thread *thread)
{
    if (zones->pooled && thread->bench) {
        zone_writer_leave_totals(&zones->writer, true);
        zones->pooled = false;
    }
    zones->writer.totals_owner = zones->pooled ? pool.owner : thread->writer.ref;
    zones->writer.events_owner = thread->writer.ref;
    zones->writer.activity = activity_of(thread);
    zones->ready = true;
}

bool thread_zones_prepare(struct thread *thread)
{
    if (thread->zones && thread->zones->ready)
        return true;
    signal_mask mask = hold_all_signals();
    if (thread->zones || (thread->zones = create()))
        hand_to(thread->zones, thread);
    change_signal_mask(SIG_SETMASK, mask);
    return thread->zones;
}

bool thread_zones_grow(struct thread_zones *zones)
{
    size_t slots = zones->last_slot - zones->bottom + 1;
    struct open_zone *bottom =
        slots < ZONE_MOST_OPEN ? arena_take(&zones->arena, 2 * slots * sizeof *bottom) : NULL;
    if (!bottom)
        return false;
    memcpy(bottom, zones->bottom, slots * sizeof *bottom);
    zones->top = bottom + (zones->top - zones->bottom);
    zones->bottom = bottom;
    zones->last_slot = bottom + 2 * slots - 1;
    return true;
}

static recording_ref add_pool(void)
{
    const struct thread_block fields = {.start_ns = monotonic_ns(), .name = POOL_NAME};
    return writer_ref_of(&sampler.writer,
                         writer_add_thread(&sampler.writer, sampler.process, &fields));
}

/* Returns whether later threads share their totals. */
static bool count_ending(void)
{
    if (pool.pid != sampler.pid)
        pool.owner = pool.ended = 0;
    if (pool.generation != current_generation())
        pool.ended = 0;
    pool.pid = sampler.pid;
    pool.generation = current_generation();
    pool.ended += pool.ended < THREADS_KEPT_APART;
    return pool.ended == THREADS_KEPT_APART && (pool.owner || (pool.owner = add_pool()));
}

void zones_thread_end(struct thread *thread)
{
    struct thread_zones *zones = thread->zones;
    if (!zones || !zones->ready)
        return;
    bool pools = count_ending();
    if (!pools || !zones->pooled)
        zone_writer_leave_totals(&zones->writer, true);
    zone_writer_leave_events(&zones->writer, true);
    for (; zones->top > zones->bottom; zones->top--)
        if (zones->top->flags & ZONE_IS_PAIR)
            zones->top->path->alone->open_pairs--;
    zones->pooled = pools;
    zones->ready = zones->busy = false;
    thread->zone = 0;
}

void zones_discard(struct thread *thread)
{
    /* Its thread may have been in the middle of anything, so only the chunks can be trusted. */
    if (thread->zones)
        arena_free(thread->zones->arena);
    thread->zones = NULL;
}

void zones_after_fork(struct thread *thread)
{
    struct thread_zones *zones = thread->zones;
    if (!zones)
        return;
    zone_writer_leave_totals(&zones->writer, false);
    zone_writer_leave_events(&zones->writer, false);
    if (zones->recording_id != sampler.writer.recording->id)
        for (struct zone_path *path = zones->paths.newest; path; path = path->older)
            path->ref = 0;
    zones->recording_id = sampler.writer.recording->id;
    for (struct open_zone *zone = zones->top; zone > zones->bottom; zone--) {
        zone->flags |= ZONE_INHERITED;
        zone_path_publish(zone->path);
    }
    zones->pooled = false;
    hand_to(zones, thread);
    thread->zone = zones->top->path->ref;
}
