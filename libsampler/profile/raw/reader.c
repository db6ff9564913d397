/* Reads one generation of a raw recording: its header, its time span, and the order of work. */
#include "profile/raw/reader.h"

#include "format/active_clock.h"
#include "format/settings.h"
#include "profile/compare.h"
#include "profile/raw/version_1.h"

#include <time.h>

/* About two years. A time stamp further than this from the start is damage, not a long run. */
#define LONGEST_RUN_NS (UINT64_C(1) << 56)

typedef struct raw_reader raw_reader;

static void raw_reader_clear(struct raw_reader *reader)
{
    g_array_unref(reader->blocks);
    g_array_unref(reader->processes);
    g_array_unref(reader->threads);
    g_clear_pointer(&reader->former_names, g_array_unref);
    g_clear_pointer(&reader->rows_by_name, g_hash_table_unref);
    g_free(reader->targets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(raw_reader, raw_reader_clear)

static const char *fault_in_header(const struct recording_header *header)
{
    if (!header->rate_hz || header->rate_hz > RATE_MAX_HZ)
        return "rate";
    if (header->clock > SAMPLING_WALL || header->timer > TIMER_PERF)
        return "clock";
    if ((header->measure != MEASURE_TIME && !measure_is_event(header->measure)) ||
        header->heap_interval > PROFILE_MAX_TOTAL)
        return "measure";
    if (header->capacity > RECORDING_MAX_SIZE || header->full > FULL_DISK ||
        MIN(header->used, header->committed) < RECORDING_HEADER_SIZE)
        return "size";
    if (header->start_ns > PROFILE_MAX_TOTAL || header->start_unix_ns > PROFILE_MAX_TOTAL)
        return "start time";
    return NULL;
}

/* A bench has its own rate and clock, and knows nothing of the recording's pauses and losses. */
static void take_bench_settings(struct recording_header *header, const struct bench_run *bench)
{
    header->rate_hz = bench->rate_hz;
    header->clock = bench->clock;
    header->timer = TIMER_PRECISE;
    header->full = NOT_FULL;
    header->pause_word = 0;
    header->window_start_ns = bench->start_ns;
    header->window_end_ns = UINT64_MAX;
    header->totals[header->generation & 1] =
        (struct generation_totals){.start_ns = bench->start_ns};
}

bool raw_copy_header(const struct cursor *file, struct recording_header *header)
{
    if (!cursor_copy(file, 0, &header->prefix, sizeof header->prefix))
        return false;
    return header->prefix.version == 1 ? raw_copy_version_1_header(file, header)
                                       : cursor_copy(file, 0, header, sizeof *header);
}

static bool read_header(struct raw_reader *reader)
{
    struct input *input = reader->input;
    const struct recording_header *header = &reader->header;
    if (!raw_copy_header(&input->file, &reader->header))
        return input_has_nothing_whole(input);
    if (input->options.bench)
        take_bench_settings(&reader->header, input->options.bench);
    const char *fault = fault_in_header(header);
    if (fault)
        return input_damaged(input, "its header has an impossible %s", fault);

    uint64_t stored = MIN(header->committed, header->capacity), extent = MIN(header->used, stored);
    reader->cut_short = stored > input->file.size && !input->live;
    reader->file = cursor_over(input->file.data, MIN(extent, input->file.size));
    reader->targets = g_try_new0(struct raw_target, reader->file.size / RECORDING_REF_UNIT + 1);
    if (!reader->targets)
        return input_out_of_memory(input);

    reader->generation = header->generation - input->options.previous_generation;
    reader->totals = header->totals[reader->generation & 1];
    reader->start_ns = MAX(header->start_ns, reader->totals.start_ns);
    if (reader->start_ns - header->start_ns > LONGEST_RUN_NS)
        return input_damaged(input, "its header has an impossible start time");
    return true;
}

static struct sample_record sample_at(const struct raw_reader *reader,
                                      const struct raw_block *block, bool last)
{
    struct sample_record record = {0};
    struct cursor records = raw_records(reader, block, sizeof(struct block), sizeof record);
    cursor_copy(&records, last ? records.size - sizeof record : 0, &record, sizeof record);
    return record;
}

static void extend_to(struct raw_reader *reader, uint64_t time_ns)
{
    if (time_ns > reader->end_ns && time_ns - reader->start_ns < LONGEST_RUN_NS)
        reader->end_ns = time_ns;
}

/* The kernel's mark of a death set the file's time of change. That is still true of the file that
 * was recorded into, which is no younger than its header, and of a copy that kept its times. */
static void extend_to_death(struct raw_reader *reader)
{
    const struct input *input = reader->input;
    const struct recording_header *header = &reader->header;
    bool is_true = input->born_ns <= header->start_unix_ns || input->changed_ns < input->born_ns;
    if (input->born_ns && is_true && input->changed_ns > header->start_unix_ns)
        extend_to(reader, header->start_ns + (input->changed_ns - header->start_unix_ns));
}

static void extend_to_last_record(struct raw_reader *reader)
{
    extend_to(reader, reader->header.end_ns);
    for (uint32_t i = 0; i < reader->processes->len; i++) {
        const struct raw_process *process =
            &g_array_index(reader->processes, struct raw_process, i);
        extend_to(reader, MAX(process->record.start_ns, process->record.end_ns));
        if ((process->record.block.death & PROCESS_DIED) && !reader->header.end_ns)
            extend_to_death(reader);
    }
    for (uint32_t i = 0; i < reader->threads->len; i++) {
        const struct raw_thread *thread = &g_array_index(reader->threads, struct raw_thread, i);
        extend_to(reader, MAX(thread->record.start_ns, thread->record.end_ns));
        if (reader->header.full) /* there are no more time stamps, but this still grows */
            extend_to(reader, MAX(thread->record.start_ns, reader->start_ns) +
                                  thread->record.cpu_ns[reader->generation & 1]);
    }
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const struct raw_block *block = &g_array_index(reader->blocks, struct raw_block, i);
        struct launch_block launch;
        if (block->head.kind == BLOCK_SAMPLES)
            extend_to(reader, sample_at(reader, block, true).time_ns);
        else if (block->head.kind == BLOCK_ZONE_EVENTS)
            extend_to(reader, raw_last_zone_end(reader, block));
        else if (raw_copy_block(reader, block->ref, BLOCK_LAUNCH, &launch, sizeof launch))
            extend_to(reader, launch.time_ns);
        input_touch(reader->input, block->head.size);
    }
}

static void find_end(struct raw_reader *reader, uint64_t now_ns)
{
    reader->end_ns = reader->start_ns;
    if (reader->input->options.previous_generation) {
        const struct generation_totals *next = &reader->header.totals[~reader->generation & 1];
        extend_to(reader, next->start_ns);
        reader->end_active_ns = next->start_active_ns;
        return;
    }
    if (reader->input->live)
        extend_to(reader, now_ns);
    else
        extend_to_last_record(reader);
    reader->end_active_ns = active_clock_ns(&reader->header, reader->end_ns);
    uint64_t last_ns = reader->input->options.last_ns;
    if (last_ns && reader->end_ns - reader->start_ns > last_ns)
        reader->start_ns = reader->end_ns - last_ns;
}

struct timed_block {
    uint64_t time_ns;
    struct raw_block block;
};

static int compare_times(const void *left, const void *right)
{
    const struct timed_block *a = left, *b = right;
    return ASCENDING(a->time_ns, b->time_ns);
}

/* Blocks are recycled, so their order in the file is not their order in time. */
static GArray *list_sample_blocks(struct raw_reader *reader)
{
    bool next_too = reader->input->options.previous_generation;
    g_autoptr(GArray) timed = g_array_new(false, false, sizeof(struct timed_block));
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const struct raw_block *block = &g_array_index(reader->blocks, struct raw_block, i);
        if (block->head.kind != BLOCK_SAMPLES ||
            block->head.generation - reader->generation > next_too)
            continue;
        input_touch(reader->input, block->head.size);
        if (reader->input->options.last_ns &&
            sample_at(reader, block, true).time_ns < reader->start_ns)
            continue;
        struct timed_block entry = {sample_at(reader, block, false).time_ns, *block};
        g_array_append_val(timed, entry);
    }
    g_array_sort(timed, compare_times);
    GArray *blocks = g_array_sized_new(false, false, sizeof(struct raw_block), timed->len);
    for (uint32_t i = 0; i < timed->len; i++)
        g_array_append_val(blocks, g_array_index(timed, struct timed_block, i).block);
    return blocks;
}

/* A running command has always said that it will end abruptly. */
static struct usage usage_of(const struct raw_reader *reader)
{
    struct usage usage = reader->header.usage;
    bool plausible =
        (usage.user_ns | usage.system_ns | usage.faults | usage.major_faults |
         usage.voluntary_switches | usage.forced_switches | usage.peak_bytes) <= PROFILE_MAX_TOTAL;
    bool is_whole = recording_covers_whole_run(&reader->header) &&
                    !reader->input->options.last_ns && !reader->input->options.bench;
    return plausible && is_whole ? usage : (struct usage){0};
}

static struct run_ending ending_of(const struct raw_reader *reader)
{
    struct run_ending ending = reader->header.ending;
    bool holds = ending.kind < ENDING_KINDS && !reader->input->options.previous_generation &&
                 !(ending.kind == ENDING_ABRUPT && reader->input->live);
    return holds ? ending : (struct run_ending){0};
}

static void add_run(struct raw_reader *reader)
{
    const struct recording_header *header = &reader->header;
    const struct generation_totals *totals = &reader->totals;
    g_autofree char *host = g_strndup(header->host, sizeof header->host);
    g_autofree char *directory = g_strndup(header->directory, sizeof header->directory);
    uint64_t duration_ns = reader->end_ns - reader->start_ns;
    uint64_t active_ns =
        reader->end_active_ns - MIN(reader->end_active_ns, totals->start_active_ns);
    struct profile_run run = {
        .command = raw_command(reader),
        .host = host,
        .directory = directory,
        .rank = header->rank,
        .recording_id = header->id,
        .machine = header->machine,
        .measures = MEASURE_BIT(header->measure) | (header->heap_interval ? HEAP_MEASURES : 0),
        .heap_interval = reader->heap_interval,
        .clock = header->clock,
        .timer = header->timer,
        .rate_hz = header->rate_hz,
        .start_unix_ns =
            MIN(header->start_unix_ns + (reader->start_ns - header->start_ns), PROFILE_MAX_TOTAL),
        .duration_ns = duration_ns,
        .wall_ns = MIN(active_ns, duration_ns),
        .cpu_ns = raw_cpu_time(reader),
        .full = header->full,
        .ending = ending_of(reader),
        .usage = usage_of(reader),
        .cut_short = reader->cut_short,
    };
    run.cost_ns = MIN(totals->cost_ns, PROFILE_MAX_TOTAL);
    run.queued_ns = MIN(totals->queued_ns, PROFILE_MAX_TOTAL);
    memcpy(run.losses, totals->losses, LOSS_CAUSES * sizeof *run.losses);
    /* In a snapshot, a sample leads nowhere because it was being written, and is not lost. */
    run.losses[LOSS_DAMAGED] = raw_is_snapshot(reader) ? 0 : reader->damaged_samples;
    /* A turn frees room and clears the header's word, but the ended generation was still full. */
    if (!run.full && (totals->spilled_samples || totals->losses[LOSS_FULL]))
        run.full = FULL_SIZE_LIMIT;
    profile_add_run(reader->profile, &run);
}

static uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

bool read_raw(struct input *input, struct profile *profile)
{
    g_auto(raw_reader) reader = {
        .input = input,
        .profile = profile,
        .blocks = g_array_new(false, false, sizeof(struct raw_block)),
        .processes = g_array_new(false, false, sizeof(struct raw_process)),
        .threads = g_array_new(false, false, sizeof(struct raw_thread)),
    };
    profile->has_raw_stacks = true;
    /* A live recording is read as it stood at this moment. */
    uint64_t now_ns = monotonic_ns();
    if (!read_header(&reader) || !raw_walk_blocks(&reader))
        return false;
    raw_copy_tasks(&reader);
    /* A wait that has just ended is no longer in its thread's block, but in a sample by now. */
    if (input->live && !raw_walk_blocks(&reader))
        return false;
    find_end(&reader, now_ns);
    raw_add_tasks(&reader);

    g_autoptr(GArray) sample_blocks = list_sample_blocks(&reader);
    /* Those samples may lead to nodes that were published after the walk had passed them. */
    if (input->live && !raw_walk_blocks(&reader))
        return false;
    if (!raw_add_samples(&reader, sample_blocks) || !raw_add_zones(&reader))
        return false;
    raw_add_files(&reader);
    if (reader.header.heap_interval)
        raw_add_heap(&reader);
    add_run(&reader);
    return true;
}
