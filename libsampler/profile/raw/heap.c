/* The heap of a raw recording; see format/heap.h. */
#include "format/heap.h"

#include "profile/raw/reader.h"

#include <math.h>

#define SHARED_THREAD_NAME "(other threads)"

struct process_heap {
    struct raw_process *process;
    struct heap_block record;
    bool has_ended;      /* within the generation */
    uint32_t shared_row; /* the thread that stands for those without sites of their own */
    uint64_t peak, live; /* the sums over its sites */
};

struct site {
    struct heap_site record;
    struct process_heap *heap;
    struct heap_tally peak, live;
};

static bool is_later(const struct raw_reader *reader, struct heap_version version)
{
    return (int32_t)(version.generation - reader->generation) > 0;
}

/* The record as it stood at the generation's end; false if it is younger than that. */
static bool copy_heap(struct raw_reader *reader, recording_ref ref, struct heap_block *record)
{
    if (!raw_copy_block(reader, ref, BLOCK_HEAP, record, sizeof *record) || !record->block.count)
        return false;
    return !is_later(reader, record->version) ||
           (raw_copy_block(reader, record->version.earlier, BLOCK_HEAP, record, sizeof *record) &&
            !is_later(reader, record->version));
}

static bool copy_site(const struct raw_reader *reader, const struct cursor *sites, size_t offset,
                      struct heap_site *site)
{
    /* A second look catches a site that moved on to the next generation while it was copied. */
    struct heap_version now;
    if (!cursor_copy(sites, offset, site, sizeof *site) || !site->stack)
        return false;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (!cursor_copy(sites, offset, &now, sizeof now) || !is_later(reader, now))
        return true;
    recording_ref stack = site->stack;
    if (!now.earlier || !cursor_copy(&reader->file, raw_offset(now.earlier), site, sizeof *site))
        return false;
    site->stack = stack;
    return !is_later(reader, site->version);
}

static struct heap_tally sum_of(struct heap_tally a, struct heap_tally b)
{
    return (struct heap_tally){a.bytes + b.bytes, a.half_samples + b.half_samples,
                               a.variance + b.variance};
}

static struct heap_tally peak_of(const struct raw_reader *reader, const struct site *site)
{
    const struct heap_block *heap = &site->heap->record;
    struct heap_tally peak = {0};
    for (int half = 0; half < HEAP_HALVES; half++) {
        bool has_changed = heap->version.generation == reader->generation &&
                           site->record.peaks_seen[half] >= heap->peaks[half];
        peak = sum_of(peak, has_changed ? site->record.at_peak[half] : site->record.live[!half]);
    }
    return peak;
}

static void gather_sites(struct raw_reader *reader, const struct raw_block *block,
                         struct process_heap *heap, GArray *sites)
{
    struct cursor records =
        raw_records(reader, block, sizeof(struct block), sizeof(struct heap_site));
    for (size_t offset = 0; offset < records.size; offset += sizeof(struct heap_site)) {
        struct site site = {.heap = heap};
        if (!copy_site(reader, &records, offset, &site.record))
            continue;
        site.live = sum_of(site.record.live[0], site.record.live[1]);
        site.peak = peak_of(reader, &site);
        heap->live += site.live.bytes;
        heap->peak += site.peak.bytes;
        g_array_append_val(sites, site);
    }
    input_touch(reader->input, block->head.size);
}

/* NO_INDEX for a site that belongs to a bench other than the one that is read. */
static uint32_t thread_of(struct raw_reader *reader, const struct site *site)
{
    struct thread_block thread;
    bool is_there =
        site->record.thread &&
        cursor_copy(&reader->file, raw_offset(site->record.thread), &thread, sizeof thread) &&
        thread.block.kind == BLOCK_THREAD &&
        (uint32_t)thread.start_ns == site->record.thread_start &&
        thread.block.owner == site->heap->process->block.ref;
    const struct raw_thread *known = is_there ? raw_thread(reader, site->record.thread) : NULL;
    if (known)
        return known->row;
    if (site->record.of_bench || reader->input->options.bench)
        return NO_INDEX;
    struct process_heap *heap = site->heap;
    if (heap->shared_row == NO_INDEX)
        heap->shared_row = profile_add_thread(
            reader->profile, &(struct profile_thread){.process = heap->process->row,
                                                      .name = SHARED_THREAD_NAME,
                                                      .end_ns = raw_time(reader, reader->end_ns)});
    return heap->shared_row;
}

/* A sum that is being changed, or was damaged, may hold anything. */
static double sane(double value, double most)
{
    return value > 0 && value <= most ? value : 0;
}

static void add_tally(struct raw_reader *reader, struct profile_trace trace, enum measure measure,
                      struct heap_tally tally)
{
    trace.measure = measure;
    trace.samples = tally.half_samples / HEAP_HALVES + tally.half_samples % HEAP_HALVES;
    trace.weight = tally.bytes;
    trace.variance = sane(tally.variance, 0x1p100);
    if (trace.samples)
        profile_add_trace(reader->profile, &trace);
}

static void add_site(struct raw_reader *reader, const struct site *site)
{
    const struct heap_site *record = &site->record;
    const struct process_heap *heap = site->heap;
    bool is_current = record->version.generation == reader->generation;
    /* Sampling may leave the peak a little under what is live at the end. */
    struct heap_tally peak = heap->peak < heap->live ? site->live : site->peak;
    if (!is_current && !peak.half_samples && !site->live.half_samples)
        return;
    struct profile_trace trace = {.thread = thread_of(reader, site),
                                  .zone = raw_zone(reader, record->zone),
                                  .end = record->end};
    if (trace.thread == NO_INDEX)
        return;
    trace.node = raw_node(reader, record->stack);
    if (trace.node == NO_INDEX || record->end >= WALK_ENDS) {
        reader->damaged_samples++;
        return;
    }
    if (is_current) {
        uint64_t calls = llround(sane(record->calls, 0x1p62));
        add_tally(reader, trace, MEASURE_ALLOCATED, record->allocated);
        add_tally(
            reader, trace, MEASURE_ALLOCATIONS,
            (struct heap_tally){calls, record->allocated.half_samples, record->calls_variance});
    }
    add_tally(reader, trace, MEASURE_PEAK, peak);
    if (!heap->has_ended || heap->record.ending != HEAP_ENDED_BY_EXEC)
        add_tally(reader, trace, MEASURE_LEAKED, site->live);
}

static void add_point(struct raw_reader *reader, const struct process_heap *heap, uint64_t time_ns,
                      uint64_t bytes)
{
    struct profile_heap_point point = {heap->process->row, raw_time(reader, time_ns),
                                       MIN(bytes, PROFILE_MAX_TOTAL)};
    g_array_append_val(reader->profile->heap_point_table, point);
}

static void add_series(struct raw_reader *reader, const struct process_heap *heap)
{
    const struct heap_block *record = &heap->record;
    uint64_t end_ns = heap->has_ended ? heap->process->end_ns : reader->end_ns;
    uint64_t time_ns = MIN(MAX(heap->process->record.start_ns, reader->start_ns), end_ns);
    bool is_current = record->version.generation == reader->generation;
    add_point(reader, heap, time_ns, is_current && !record->version.earlier ? 0 : heap->live);
    if (is_current) {
        time_ns = CLAMP(record->start_ns, time_ns, end_ns);
        for (uint32_t i = 0; i < MIN(record->slot_count, HEAP_SERIES_SLOTS); i++) {
            time_ns += MIN(record->slot_ns, end_ns - time_ns);
            add_point(reader, heap, time_ns, record->slots[i]);
        }
    }
    if (time_ns < end_ns)
        add_point(reader, heap, end_ns, heap->live);
}

static struct process_heap *open_heap(struct raw_reader *reader, const struct raw_block *block)
{
    const struct raw_target *owner = raw_target(reader, block->head.owner, BLOCK_PROCESS);
    if (!owner || !owner->row_after)
        return NULL;
    g_autofree struct process_heap *heap = g_new0(struct process_heap, 1);
    heap->process = &g_array_index(reader->processes, struct raw_process, owner->row_after - 1);
    if (heap->process->row == NO_INDEX || !copy_heap(reader, block->ref, &heap->record))
        return NULL;
    heap->has_ended = heap->process->end_ns && heap->process->end_ns <= reader->end_ns;
    heap->shared_row = NO_INDEX;
    reader->heap_interval = MAX(reader->heap_interval, heap->record.widest_interval);
    PROFILE_AT(reader->profile, process, heap->process->row)->heap =
        heap->record.bypassed                    ? HEAP_UNSEEN
        : heap->has_ended && heap->record.ending ? HEAP_CLEANED_UP
                                                 : HEAP_STILL_IN_USE;
    return g_steal_pointer(&heap);
}

void raw_add_heap(struct raw_reader *reader)
{
    const struct raw_block *blocks = (const struct raw_block *)reader->blocks->data;
    g_autoptr(GPtrArray) heaps = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_owner = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        void *owner = GUINT_TO_POINTER(blocks[i].head.owner);
        struct process_heap *heap =
            blocks[i].head.kind == BLOCK_HEAP && !g_hash_table_contains(by_owner, owner)
                ? open_heap(reader, &blocks[i])
                : NULL;
        if (heap) {
            g_ptr_array_add(heaps, heap);
            g_hash_table_insert(by_owner, owner, heap);
        }
    }
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        struct process_heap *heap =
            g_hash_table_lookup(by_owner, GUINT_TO_POINTER(blocks[i].head.owner));
        if (heap && blocks[i].head.kind == BLOCK_HEAP_SITES)
            gather_sites(reader, &blocks[i], heap, sites);
    }
    for (uint32_t i = 0; i < sites->len; i++)
        add_site(reader, &g_array_index(sites, struct site, i));
    for (uint32_t i = 0; i < heaps->len && !reader->input->options.bench; i++)
        add_series(reader, heaps->pdata[i]);
}
