#include "capture/heap/ledger.h"

#include "format/hash.h"

#include <string.h>

/* Later threads share their sites, or a thread for each request would add sites without end. */
enum { MOST_THREADS_APART = 256 };

bool ledger_open(struct ledger *ledger, const struct writer *writer, recording_ref process,
                 uint64_t now_ns)
{
    struct heap_block *record = process ? block_allocate(writer, sizeof *record, process) : NULL;
    if (!record)
        return false;
    ledger->writer = writer;
    ledger->process = process;
    ledger->record = record;
    record->version.generation = record->block.generation;
    record->block.count = 1;
    series_begin(&ledger->series, record, now_ns, ledger->live);
    block_publish(writer, &record->block, BLOCK_HEAP);
    return true;
}

static void begin_version(struct heap_version *version, uint32_t generation)
{
    __atomic_store_n(&version->generation, generation, __ATOMIC_RELEASE);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

/* A generation has a peak and a series of its own, which start from what is live. */
static void follow_generation(struct ledger *ledger, uint64_t now_ns)
{
    const struct writer *writer = ledger->writer;
    struct heap_block *record = ledger->record;
    uint32_t generation = writer_generation(writer);
    if (__builtin_expect(record->version.generation == generation, 1))
        return;
    struct heap_block *earlier = writer_record_at(writer, record->version.earlier, sizeof *record)
                                     ?: block_allocate(writer, sizeof *record, ledger->process);
    if (earlier) {
        memcpy(&earlier->block + 1, &record->block + 1, sizeof *record - sizeof record->block);
        record->version.earlier = block_publish(writer, &earlier->block, BLOCK_HEAP);
    }
    begin_version(&record->version, generation);
    for (int half = 0; half < HEAP_HALVES; half++) {
        ledger->highest[half] = ledger->live[half];
        record->peaks[half]++;
    }
    uint64_t start_ns = writer->recording->totals[generation & 1].start_ns;
    series_begin(&ledger->series, record, start_ns < now_ns ? start_ns : now_ns, ledger->live);
}

static recording_ref append(struct ledger *ledger, struct appender *appender, enum block_kind kind,
                            const void *record, size_t size)
{
    void *place = appender_reserve(ledger->writer, appender, kind, size, ledger->process);
    if (!place)
        return 0;
    memcpy(place, record, size);
    appender_commit(appender);
    return writer_ref_of(ledger->writer, place);
}

static void renew_site(struct ledger *ledger, struct heap_site *site)
{
    struct heap_site copy = *site;
    copy.stack = 0;
    struct heap_site *earlier =
        writer_record_at(ledger->writer, site->version.earlier, sizeof copy);
    if (earlier)
        *earlier = copy;
    else
        site->version.earlier =
            append(ledger, &ledger->sites, BLOCK_HEAP_SITES, &copy, sizeof copy);
    begin_version(&site->version, ledger->record->version.generation);
    site->allocated = (struct heap_tally){0};
    site->calls = site->calls_variance = 0;
}

static struct heap_site *site_to_change(struct ledger *ledger, recording_ref ref)
{
    struct heap_site *site = recording_at(ledger->writer->recording, ref);
    if (__builtin_expect(site->version.generation != ledger->record->version.generation, 0))
        renew_site(ledger, site);
    return site;
}

static uint64_t hash_frame(uint64_t hash, const struct frame *frame)
{
    return mix_hash(hash, frame->address + ((uint64_t)frame->module << 40));
}

/* These nodes belong to the process, and last while it does. 0 if there is no room. */
static recording_ref add_stack(struct ledger *ledger, const struct origin *origin)
{
    recording_ref parent = 0;
    for (uint32_t i = origin->frame_count; i-- > 0;) {
        const struct frame *frame = &origin->frames[i];
        struct table_entry *known =
            table_add(&ledger->nodes_by_path, hash_frame(mix_hash(0, parent), frame) | 1);
        if (!known || !frame->module)
            return 0;
        const struct node_record node = {frame->address, parent, frame->module,
                                         .generation = writer_generation(ledger->writer)};
        if (!known->value.site)
            known->value.site = append(ledger, &ledger->nodes, BLOCK_NODES, &node, sizeof node);
        if (!(parent = known->value.site))
            return 0;
    }
    return parent;
}

/* Two chains, since each multiplication has to wait for the one before. */
static uint64_t hash_stack(const struct origin *origin)
{
    uint64_t even = origin->frame_count, odd = (uint64_t)origin->zone << 8 | origin->end;
    uint32_t i = 0;
    for (; i + 1 < origin->frame_count; i += 2) {
        even = hash_frame(even, &origin->frames[i]);
        odd = hash_frame(odd, &origin->frames[i + 1]);
    }
    if (i < origin->frame_count)
        even = hash_frame(even, &origin->frames[i]);
    return mix_hash(mix_hash(1, even), odd);
}

static recording_ref find_site(struct ledger *ledger, const struct origin *origin)
{
    uint64_t thread = (uint64_t)origin->thread_start << 32 | origin->thread;
    bool apart =
        origin->thread &&
        (origin->is_bench || table_find(&ledger->threads, thread) ||
         (ledger->threads.count < MOST_THREADS_APART && table_add(&ledger->threads, thread)));
    struct table_entry *known =
        table_add(&ledger->sites_by_origin, mix_hash(hash_stack(origin), apart ? thread : 0) | 1);
    if (!known || known->value.site)
        return known ? known->value.site : 0;

    const struct heap_site site = {.version.generation = ledger->record->version.generation,
                                   .stack = add_stack(ledger, origin),
                                   .zone = origin->zone,
                                   .thread = apart ? origin->thread : 0,
                                   .thread_start = apart ? origin->thread_start : 0,
                                   .end = origin->end,
                                   .of_bench = origin->is_bench};
    if (site.stack)
        known->value.site = append(ledger, &ledger->sites, BLOCK_HEAP_SITES, &site, sizeof site);
    return known->value.site;
}

recording_ref ledger_count(struct ledger *ledger, const struct origin *origin,
                           const struct estimate *estimate, uint64_t now_ns)
{
    follow_generation(ledger, now_ns);
    recording_ref ref = find_site(ledger, origin);
    if (!ref)
        return 0;
    struct heap_site *site = site_to_change(ledger, ref);
    site->allocated.bytes += estimate->share.bytes;
    site->allocated.half_samples += HEAP_HALVES;
    site->allocated.variance += estimate->share.variance;
    site->calls += estimate->calls;
    site->calls_variance += estimate->calls_variance;
    return ref;
}

static struct heap_tally part_for(struct heap_share share, int half)
{
    if (!(share.halves >> half & 1))
        return (struct heap_tally){0};
    if (share.halves >> !half & 1)
        return (struct heap_tally){(share.bytes + half) / 2, 1, share.variance / 2.0};
    return (struct heap_tally){share.bytes, HEAP_HALVES, share.variance};
}

void ledger_change(struct ledger *ledger, struct heap_share share, bool adding, uint64_t now_ns)
{
    follow_generation(ledger, now_ns);
    struct heap_block *record = ledger->record;
    struct heap_site *site = site_to_change(ledger, share.site);
    for (int half = 0; half < HEAP_HALVES; half++) {
        if (site->peaks_seen[half] == record->peaks[half])
            continue;
        site->at_peak[half] = site->live[!half];
        __atomic_store_n(&site->peaks_seen[half], record->peaks[half], __ATOMIC_RELEASE);
    }
    series_advance(&ledger->series, record, now_ns, ledger->live);
    for (int half = 0; half < HEAP_HALVES; half++) {
        struct heap_tally part = part_for(share, half), *live = &site->live[half];
        live->bytes += adding ? part.bytes : -part.bytes;
        live->half_samples += adding ? part.half_samples : -part.half_samples;
        live->variance =
            live->half_samples ? live->variance + (adding ? part.variance : -part.variance) : 0;
        ledger->live[half] += adding ? part.bytes : -part.bytes;
    }
    if (!adding)
        return;
    series_note(&ledger->series, record, ledger->live);
    for (int half = 0; half < HEAP_HALVES; half++) {
        if (ledger->live[half] > ledger->highest[half]) {
            ledger->highest[half] = ledger->live[half];
            record->peaks[half]++;
        }
    }
}
