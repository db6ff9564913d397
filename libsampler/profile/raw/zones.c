/* The zones of a raw recording: paths, totals with their histograms, and single events. */
#include "profile/raw/reader.h"

#include "format/zones.h"
#include "profile/compare.h"

#include <string.h>

enum { COPY_ATTEMPTS = 1000 };

static uint32_t add_path(struct raw_reader *reader, recording_ref ref, uint32_t parent)
{
    struct raw_block block = {.ref = ref};
    cursor_copy(&reader->file, raw_offset(ref), &block.head, sizeof block.head);
    struct cursor text = raw_records(reader, &block, offsetof(struct zone_path_block, name), 1);
    if (!text.size || text.size != block.head.count)
        return NO_INDEX;
    g_autofree char *name = g_strndup((const char *)text.data, MIN(text.size, ZONE_NAME_MAX));
    return profile_add_zone(reader->profile, parent, name);
}

static uint32_t find_path(struct raw_reader *reader, recording_ref ref, int room)
{
    struct raw_target *target = raw_target(reader, ref, BLOCK_ZONE_PATH);
    if (!target || target->row_after)
        return target ? target->row_after - 1U : NO_INDEX;
    /* Unless all goes well it stays forgotten, which ends circles and keeps the work linear. */
    target->kind = BLOCK_FREE;
    struct zone_path_block path;
    if (!room || !cursor_copy(&reader->file, raw_offset(ref), &path, sizeof path))
        return NO_INDEX;
    uint32_t parent = find_path(reader, path.parent, room - 1);
    uint32_t row = path.parent && parent == NO_INDEX ? NO_INDEX : add_path(reader, ref, parent);
    if (row != NO_INDEX)
        *target = (struct raw_target){BLOCK_ZONE_PATH, row + 1};
    return row;
}

uint32_t raw_zone(struct raw_reader *reader, recording_ref ref)
{
    return ref ? find_path(reader, ref, ZONE_PATH_MAX_DEPTH) : NO_INDEX;
}

static struct cursor events_in(const struct raw_reader *reader, const struct raw_block *block)
{
    return raw_records(reader, block, sizeof(struct block), sizeof(struct zone_event_record));
}

/* A live writer may be overwriting the record, in which case a second copy differs. */
static bool copy_event(const struct raw_reader *reader, const struct cursor *events, size_t at,
                       struct zone_event_record *record)
{
    struct zone_event_record again;
    if (!cursor_copy(events, at, record, sizeof *record))
        return false;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (reader->input->live && cursor_copy(events, at, &again, sizeof again) &&
        memcmp(record, &again, sizeof again) != 0)
        record->path = 0;
    return true;
}

uint64_t raw_last_zone_end(const struct raw_reader *reader, const struct raw_block *block)
{
    struct zone_event_record record;
    struct cursor events = events_in(reader, block);
    size_t at = events.size - MIN(events.size, ZONE_SLOWEST_IN_BLOCK * sizeof record);
    uint64_t end_ns = 0;
    for (; copy_event(reader, &events, at, &record); at += sizeof record)
        end_ns = record.path ? MAX(end_ns, record.start_ns + record.duration_ns) : end_ns;
    return end_ns;
}

/* An event that reaches outside the generation has no true place on its timeline. */
static void add_events(struct raw_reader *reader, const struct raw_block *block)
{
    struct cursor events = events_in(reader, block);
    struct zone_event_record record;
    for (size_t at = 0; copy_event(reader, &events, at, &record); at += sizeof record) {
        const struct raw_thread *thread = raw_thread(reader, record.thread ?: block->head.owner);
        if (!thread)
            continue;
        struct profile_zone_event event = {thread->row, raw_zone(reader, record.path),
                                           record.start_ns - reader->start_ns, record.duration_ns};
        if (event.zone != NO_INDEX && record.start_ns >= reader->start_ns &&
            record.start_ns <= reader->end_ns &&
            record.duration_ns <= reader->end_ns - record.start_ns)
            g_array_append_val(reader->profile->zone_event_table, event);
    }
}

/* Where a histogram block lies. Sorted, those of one totals block follow each other in order. */
struct stretch {
    recording_ref totals;
    uint32_t first_bucket;
    recording_ref ref;
};

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return ASCENDING(a->totals, b->totals) ?: ASCENDING(a->first_bucket, b->first_bucket);
}

static bool is_current(const struct raw_reader *reader, const struct raw_block *block,
                       enum block_kind kind)
{
    return block->head.kind == kind && block->head.generation == reader->generation;
}

static GArray *list_stretches(struct raw_reader *reader)
{
    GArray *stretches = g_array_new(false, false, sizeof(struct stretch));
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const struct raw_block *block = &g_array_index(reader->blocks, struct raw_block, i);
        struct zone_histogram_block record;
        if (!is_current(reader, block, BLOCK_ZONE_HISTOGRAM) ||
            !raw_copy_block(reader, block->ref, BLOCK_ZONE_HISTOGRAM, &record, sizeof record))
            continue;
        struct stretch stretch = {record.totals, record.first_bucket, block->ref};
        g_array_append_val(stretches, stretch);
        input_touch(reader->input, block->head.size);
    }
    g_array_sort(stretches, compare_stretches);
    return stretches;
}

static void append_buckets(const struct raw_reader *reader, const struct stretch *stretch,
                           GArray *buckets)
{
    struct zone_histogram_block record;
    if (!cursor_copy(&reader->file, raw_offset(stretch->ref), &record, sizeof record))
        return;
    for (uint64_t i = 0; i < ZONE_BLOCK_BUCKETS && stretch->first_bucket + i < ZONE_BUCKETS; i++) {
        struct zone_bucket bucket = {zone_bucket_middle_ns(stretch->first_bucket + i),
                                     record.timings[i]};
        bool ascends =
            !buckets->len ||
            bucket.value_ns > g_array_index(buckets, struct zone_bucket, buckets->len - 1).value_ns;
        if (bucket.count && ascends && MAX(bucket.value_ns, bucket.count) < PROFILE_MAX_TOTAL)
            g_array_append_val(buckets, bucket);
    }
}

/* A live writer starts on the sums that `timings` points to only after it has raised `timings`. */
static bool copy_totals(const struct raw_reader *reader, recording_ref ref,
                        struct zone_totals_block *record)
{
    if (!raw_copy_block(reader, ref, BLOCK_ZONE_TOTALS, record, sizeof *record))
        return false;
    const struct zone_totals_block *shared =
        cursor_peek(&reader->file, raw_offset(ref), sizeof *shared);
    for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        record->timings = __atomic_load_n(&shared->timings, __ATOMIC_ACQUIRE);
        record->sums[record->timings & 1] = shared->sums[record->timings & 1];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (record->timings == __atomic_load_n(&shared->timings, __ATOMIC_RELAXED))
            break;
    }
    return true;
}

/* In whole numbers, so nothing cancels however small the spread is beside the mean. */
static double squared_deviations(const struct zone_sums *sums, uint64_t count)
{
    __uint128_t squares = (__uint128_t)sums->squares_high << 64 | sums->squares_low;
    __uint128_t squared_sum = (__uint128_t)sums->sum_ns * sums->sum_ns;
    __uint128_t quotient = squared_sum / count, remainder = squared_sum % count;
    return squares > quotient ? (double)(squares - quotient) - (double)remainder / count : 0;
}

static void add_latest(GArray *buckets, uint64_t latest_ns)
{
    const struct zone_bucket latest = {zone_bucket_middle_ns(zone_bucket_of(latest_ns)), 1};
    struct zone_bucket *known = (struct zone_bucket *)buckets->data;
    guint at = 0;
    while (at < buckets->len && known[at].value_ns < latest.value_ns)
        at++;
    if (at < buckets->len && known[at].value_ns == latest.value_ns)
        known[at].count++;
    else
        g_array_insert_vals(buckets, at, &latest, 1);
}

static bool is_plausible(const struct zone_sums *sums, uint64_t count)
{
    return count <= PROFILE_MAX_TOTAL && sums->sum_ns < PROFILE_MAX_TOTAL &&
           sums->latest_ns <= sums->max_ns && sums->min_ns <= sums->max_ns &&
           MAX(sums->max_ns, sums->self_ns) <= sums->sum_ns;
}

static bool add_totals(struct raw_reader *reader, const struct raw_block *block, GArray *buckets)
{
    struct zone_totals_block record;
    if (!copy_totals(reader, block->ref, &record) || !record.timings)
        return true;
    const struct zone_sums *sums = &record.sums[record.timings & 1];
    const struct raw_thread *thread = raw_thread(reader, block->head.owner);
    uint32_t zone = raw_zone(reader, record.path);
    if (!thread || zone == NO_INDEX || !is_plausible(sums, record.timings))
        return reader->cut_short || reader->input->live ||
               input_damaged(reader->input, "the totals of one of its zones are impossible");
    add_latest(buckets, sums->latest_ns);
    struct profile_zone_total total = {.thread = thread->row,
                                       .zone = zone,
                                       .count = record.timings,
                                       .sum_ns = sums->sum_ns,
                                       .self_ns = sums->self_ns,
                                       .min_ns = sums->min_ns,
                                       .max_ns = sums->max_ns,
                                       .squared_deviations =
                                           squared_deviations(sums, record.timings),
                                       .bucket_count = buckets->len};
    profile_add_zone_total(reader->profile, &total, (const struct zone_bucket *)buckets->data);
    return true;
}

bool raw_add_zones(struct raw_reader *reader)
{
    g_autoptr(GArray) stretches = list_stretches(reader);
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct zone_bucket));
    uint32_t next = 0;
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const struct raw_block *block = &g_array_index(reader->blocks, struct raw_block, i);
        if (is_current(reader, block, BLOCK_ZONE_EVENTS) && reader->input->options.timeline) {
            add_events(reader, block);
            input_touch(reader->input, block->head.size);
        }
        if (!is_current(reader, block, BLOCK_ZONE_TOTALS))
            continue;
        g_array_set_size(buckets, 0);
        for (; next < stretches->len; next++) {
            const struct stretch *stretch = &g_array_index(stretches, struct stretch, next);
            if (stretch->totals > block->ref)
                break;
            if (stretch->totals == block->ref)
                append_buckets(reader, stretch, buckets);
        }
        if (!add_totals(reader, block, buckets))
            return false;
    }
    return true;
}
