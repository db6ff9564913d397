#include "capture/heap/heap.h"

#include "arch/float_state.h"
#include "capture/handler/objects.h"
#include "capture/heap/lock.h"
#include "capture/heap/mappings.h"
#include "capture/heap/stacks.h"
#include "capture/threads/threads.h"
#include "format/hash.h"

#include <dlfcn.h>

extern struct heap_link HEAP_LINK __attribute__((weak));

enum { CHANGES_PER_CLOCK_READ = 64 };

/* A fork child finds this blank, however it was forked: what it inherits is its parent's heap. */
static struct heap_state {
    struct heap_lock lock;
    bool has_own_process; /* sampler.process is known to be this one */
    uint32_t interval;    /* for the next draw; 0 at first */
    struct pace pace;
    uint64_t now_ns, coarse_ns;
    uint32_t changes;
    struct table live;
    struct mappings mappings;
    struct ledger ledger;
    struct heap_walks walks;
} * state;

static bool ever_estimates;
static void *real_malloc;
static uintptr_t allocator_start, allocator_end;
/* Another malloc comes before ours, and has passed nothing on. Then so does its free, and what
 * strdup or new allocate would seem to leak. */
static bool is_bypassed;

/* At every change, the precise clock would take a third of the time. */
static uint64_t time_of_change(void)
{
    struct timespec coarse;
    sampler.clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
    if (state->changes++ % CHANGES_PER_CLOCK_READ == 0 || state->interval != 1 ||
        nanoseconds_of(coarse) != state->coarse_ns) {
        state->coarse_ns = nanoseconds_of(coarse);
        state->now_ns = monotonic_ns();
    }
    return state->now_ns;
}

static uint32_t current_interval(void)
{
    const struct recording_header *recording = sampler.writer.recording;
    uint32_t first = recording->heap_interval_adapts ? 1 : (uint32_t)recording->heap_interval;
    return __atomic_load_n(&state->interval, __ATOMIC_RELAXED) ?: first;
}

static bool open_ledger(void)
{
    state->live.filter = &HEAP_LINK.filter;
    if (!state->ledger.record &&
        !ledger_open(&state->ledger, &sampler.writer, sampler.process, monotonic_ns()))
        return false;
    state->ledger.record->bypassed = is_bypassed;
    return true;
}

/* One call of a wrapper. */
struct visit {
    struct heap_thread *counter;
    bool rounds; /* counting every allocation takes only exact arithmetic */
    uint32_t float_state;
};

static bool enter(struct visit *visit, struct heap_thread *counter)
{
    if (counter->in_recorder || !sampler.pid)
        return false;
    counter->in_recorder = true;
    bool rounds = __atomic_load_n(&ever_estimates, __ATOMIC_RELAXED);
    *visit = (struct visit){counter, rounds, rounds ? float_state_enter() : 0};
    return true;
}

static void leave(const struct visit *visit)
{
    if (visit->rounds)
        float_state_leave(visit->float_state);
    visit->counter->in_recorder = false;
}

static bool lock(void)
{
    if (heap_lock_take(&state->lock))
        return true;
    count_loss(LOSS_HEAP, 1);
    return false;
}

/* A child has its parent's record until our fork handler has run, and for ever if none does. */
static bool has_own_process(void)
{
    if (!state->has_own_process && !this_thread.forking && KERNEL(SYS_getpid) == sampler.pid)
        state->has_own_process = true;
    return state->has_own_process;
}

/* Whether an allocation is to be recorded just now, and for which thread; that may be NULL. */
static bool is_wanted(const struct heap_thread *counter, struct thread **thread)
{
    *thread = thread_in_bench();
    if (*thread && !(*thread)->account.muted)
        return true;
    const struct recording_header *recording = sampler.writer.recording;
    bool has_window =
        recording->window_start_ns != recording->start_ns || recording->window_end_ns != UINT64_MAX;
    if (counter->in_reader || !sampler.running || recording_is_paused(recording) ||
        (has_window && !recording_is_active(recording, monotonic_ns())) || !has_own_process())
        return false;
    *thread = *thread ? (*thread)->usual : this_thread.thread ?: thread_adopt_caller();
    return true;
}

/* An allocation, on its way into the recording. */
struct sample {
    struct heap_thread *counter;
    struct registers registers;
    uintptr_t start;
    size_t size;
    void *function;
    bool is_mapping;
};

static bool add_live_block(uintptr_t block, struct heap_share share, uint64_t now_ns)
{
    struct table_entry *entry = table_add(&state->live, block);
    if (!entry)
        return false;
    if (entry->value.site) /* it was freed in a way that no wrapper saw */
        ledger_change(&state->ledger, entry->value, false, now_ns);
    entry->value = share;
    ledger_change(&state->ledger, share, true, now_ns);
    return true;
}

static void note_malloc(struct heap_block *record, uint32_t interval)
{
    if (interval > record->widest_interval)
        record->widest_interval = interval;
    if (record->ending == HEAP_ENDED_BY_EXEC) /* so that has failed */
        record->ending = HEAP_NOT_ENDED;
}

static size_t count_records(void)
{
    return state->ledger.nodes_by_path.count + state->ledger.sites_by_origin.count;
}

static bool store(const struct sample *sample, const struct origin *origin, bool was_cold)
{
    if (!open_ledger())
        return false;
    struct heap_thread *counter = sample->counter;
    struct estimate estimate =
        chance_estimate(&counter->random, sample->is_mapping ? 1 : counter->interval, sample->size);
    uint64_t now_ns = time_of_change();
    size_t records = count_records();
    recording_ref site = ledger_count(&state->ledger, origin, &estimate, now_ns);
    if (sample->is_mapping) {
        struct mapping mapping = {sample->start, sample->start + sample->size, site};
        return site && mappings_add(&state->mappings, &state->ledger, mapping, now_ns);
    }
    const struct recording_header *recording = sampler.writer.recording;
    uint32_t interval = (uint32_t)recording->heap_interval;
    if (recording->heap_interval_adapts)
        interval = pace_next_interval(
            &state->pace, interval, now_ns,
            (struct effort){origin->frame_count, count_records() - records, was_cold});
    __atomic_store_n(&state->interval, interval, __ATOMIC_RELAXED);
    note_malloc(state->ledger.record, interval);
    estimate.share.site = site;
    return site && add_live_block(sample->start, estimate.share, now_ns);
}

static struct origin origin_of(const struct walk *walk, const struct thread *thread)
{
    struct origin origin = {walk->frames, walk->count, walk->end, .zone = 0};
    if (thread) {
        origin.zone = thread->zone;
        origin.thread = thread->writer.ref;
        origin.thread_start = (uint32_t)thread->writer.record->start_ns;
        origin.is_bench = thread->bench != NULL;
    }
    return origin;
}

__attribute__((noinline)) static void record(const struct sample *sample)
{
    struct thread *thread;
    if (!is_wanted(sample->counter, &thread))
        return;
    struct heap_walk *walk = heap_walk_take(&state->walks, sample->counter);
    if (!walk) {
        count_loss(LOSS_HEAP, 1);
        return;
    }
    heap_walk_from(walk, &sample->registers, sample->counter, thread, sample->function);
    struct origin origin = origin_of(&walk->walk, thread);
    if (lock()) {
        if (!store(sample, &origin, walk->was_cold))
            count_loss(LOSS_HEAP, 1);
        heap_lock_release(&state->lock);
    }
    heap_walk_give_back(walk);
}

__attribute__((noinline)) static void draw_next(struct heap_thread *counter)
{
    if (!counter->random)
        counter->random = mix_hash(mix_hash(monotonic_ns(), sampler.pid), (uintptr_t)counter);
    counter->interval = current_interval();
    counter->granted -= counter->left;
    counter->left = chance_draw(&counter->random, counter->interval);
    counter->granted += counter->left;
}

static void *allocated(struct heap_thread *counter, void *block, size_t size, void *function)
{
    struct visit visit;
    if (counter->in_recorder && sampler.pid) /* a signal handler is running, or has jumped away */
        count_loss(LOSS_HEAP, 1);
    if (!enter(&visit, counter))
        return block;
    struct sample sample = {counter, .start = (uintptr_t)block, size, function, false};
    registers_of_caller(&sample.registers);
    if (is_bypassed && function == real_malloc)
        is_bypassed = false;
    if (!is_bypassed)
        record(&sample);
    draw_next(counter);
    leave(&visit);
    return block;
}

static void mapped(struct heap_thread *counter, void *start, size_t size, void *function,
                   void *caller)
{
    struct visit visit;
    if ((uintptr_t)caller - allocator_start < allocator_end - allocator_start ||
        !enter(&visit, counter))
        return;
    struct sample sample = {counter, .start = (uintptr_t)start, size, function, true};
    registers_of_caller(&sample.registers);
    record(&sample);
    leave(&visit);
}

/* For changes to what is live, which go on while the recording is paused. */
static bool enter_locked(struct visit *visit, struct heap_thread *counter)
{
    if (!state->ledger.record || !enter(visit, counter))
        return false;
    if (lock())
        return true;
    leave(visit);
    return false;
}

static void leave_locked(const struct visit *visit)
{
    heap_lock_release(&state->lock);
    leave(visit);
}

static struct heap_share forget(struct heap_thread *counter, void *block)
{
    struct visit visit;
    struct heap_share share = {0};
    if (!block || !enter_locked(&visit, counter))
        return share;
    struct table_entry *entry = table_find(&state->live, (uintptr_t)block);
    if (entry) {
        share = entry->value;
        table_remove(&state->live, entry);
        ledger_change(&state->ledger, share, false, time_of_change());
    }
    leave_locked(&visit);
    return share;
}

static void restore(struct heap_thread *counter, void *block, struct heap_share share)
{
    struct visit visit;
    if (!enter_locked(&visit, counter))
        return;
    add_live_block((uintptr_t)block, share, time_of_change());
    leave_locked(&visit);
}

static uint32_t unmapping(struct heap_thread *counter, void *start, size_t size)
{
    struct visit visit;
    if (!__atomic_load_n(&state->mappings.capacity, __ATOMIC_RELAXED) ||
        !enter_locked(&visit, counter))
        return 0;
    recording_ref site = mappings_remove(&state->mappings, &state->ledger, (uintptr_t)start,
                                         (uintptr_t)start + size, time_of_change());
    leave_locked(&visit);
    return site;
}

static void still_mapped(struct heap_thread *counter, void *start, size_t size, uint32_t site)
{
    struct visit visit;
    if (!enter_locked(&visit, counter))
        return;
    struct mapping mapping = {(uintptr_t)start, (uintptr_t)start + size, site};
    mappings_add(&state->mappings, &state->ledger, mapping, time_of_change());
    leave_locked(&visit);
}

uintptr_t heap_library_address(void)
{
    return &HEAP_LINK ? (uintptr_t)HEAP_LINK.this_thread : 0;
}

struct heap_thread *heap_this_thread(void)
{
    return &HEAP_LINK ? HEAP_LINK.this_thread() : NULL;
}

void heap_set_in_reader(bool in_reader)
{
    if (&HEAP_LINK)
        HEAP_LINK.this_thread()->in_reader = in_reader;
}

void heap_forget_parent(void)
{
    struct heap_thread *counter = heap_this_thread();
    if (!counter)
        return;
    counter->granted -= counter->left;
    counter->left = counter->random = counter->interval = 0;
}

void heap_note_ending(enum heap_ending ending)
{
    if (state && state->ledger.record && sampler.pid && !in_vfork_child())
        state->ledger.record->ending = ending;
}

bool heap_choose_settings(struct settings *settings, struct error_text *error_text)
{
    if (settings->heap && !&HEAP_LINK)
        return set_error_text(error_text,
                              "the heap needs libsampler-heap.so: put it first in LD_PRELOAD, "
                              "or link with -lsampler-heap");
    settings->heap = &HEAP_LINK != NULL;
    return true;
}

void heap_start(void)
{
    static const struct heap_ops ops = {allocated, forget,    restore,
                                        mapped,    unmapping, still_mapped};
    if (sampler.writer.recording->heap_interval > 1)
        __atomic_store_n(&ever_estimates, true, __ATOMIC_RELAXED);
    if (state) {
        __atomic_store_n(&state->interval, 0, __ATOMIC_RELAXED);
        return;
    }
    if (!sampler.writer.recording->heap_interval || !&HEAP_LINK ||
        !(state = map_private_zeros(sizeof *state)))
        return;
    real_malloc = HEAP_LINK.real_malloc();
    is_bypassed = !HEAP_LINK.comes_first();
    struct dl_find_object allocator;
    if (_dl_find_object(real_malloc, &allocator) == 0) {
        allocator_start = (uintptr_t)allocator.dlfo_map_start;
        allocator_end = (uintptr_t)allocator.dlfo_map_end;
    }
    open_ledger();
    __atomic_store_n(&HEAP_LINK.ops, &ops, __ATOMIC_RELEASE);
}
