/* The samples of a raw recording: its records, the waits in progress, and a full file's counts. */
#include "profile/raw/reader.h"

#include "format/active_clock.h"
#include "format/settings.h"

/* No sample stands for much more time than has passed. This allows for a first, whole period. */
#define WEIGHT_SLACK_NS (10 * NS_PER_SECOND)
#define STAND_IN_NAME "(recording full)"

/* Drops the samples that lead nowhere. */
static void find_nodes_of_batch(struct raw_reader *reader)
{
    struct raw_batch *batch = &reader->batch;
    raw_prepare_nodes(reader, batch->stacks, batch->count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint32_t node = raw_node(reader, batch->stacks[i]);
        if (node == NO_INDEX) {
            reader->damaged_samples += batch->traces[i].samples;
            continue;
        }
        batch->traces[kept] = batch->traces[i];
        batch->traces[kept].node = node;
        batch->locked_stacks[kept] = batch->locked_stacks[i];
        batch->times_ns[kept++] = batch->times_ns[i];
    }
    batch->count = kept;
}

static void add_batch(struct raw_reader *reader)
{
    struct raw_batch *batch = &reader->batch;
    find_nodes_of_batch(reader);
    profile_expect_traces(reader->profile, batch->traces, batch->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        const struct profile_trace *trace = &batch->traces[i];
        uint32_t row = reader->input->options.timeline
                           ? profile_add_sample(reader->profile, trace, batch->times_ns[i])
                           : profile_add_trace(reader->profile, trace);
        if (reader->has_locks)
            raw_add_lock_events(reader, batch->locked_stacks[i],
                                &(struct profile_event){.time_ns = batch->times_ns[i],
                                                        .weight = trace->weight,
                                                        .trace = row,
                                                        .samples = trace->samples});
    }
    batch->count = 0;
}

static uint32_t samples_in_wait(const struct raw_reader *reader, uint64_t weight)
{
    uint64_t period_ns = NS_PER_SECOND / reader->header.rate_hz;
    uint64_t periods = (weight + period_ns / 2) / period_ns;
    return CLAMP(periods, 1, UINT32_MAX);
}

static bool is_plausible(const struct raw_reader *reader, struct sample_record record)
{
    if (record.state >= THREAD_STATES || record.end >= WALK_ENDS)
        return false;
    if (reader->header.measure != MEASURE_TIME)
        return record.state == STATE_RUNNING;
    return record.weight <= reader->end_ns - reader->header.start_ns + WEIGHT_SLACK_NS;
}

static void add_sample(struct raw_reader *reader, struct raw_thread *thread,
                       struct sample_record record)
{
    bool plausible = is_plausible(reader, record);
    uint32_t samples =
        plausible && record.state != STATE_RUNNING ? samples_in_wait(reader, record.weight) : 1;
    if (!thread || !plausible) {
        reader->damaged_samples += samples;
        return;
    }
    thread->last_event_ns = MAX(thread->last_event_ns, raw_time(reader, record.time_ns));

    struct raw_batch *batch = &reader->batch;
    batch->traces[batch->count] =
        (struct profile_trace){.thread = raw_row_of_sample(reader, thread, &record),
                               .zone = record.zone ? raw_zone(reader, record.zone) : NO_INDEX,
                               .state = record.state,
                               .end = record.end,
                               .measure = reader->header.measure,
                               .mode = record.mode,
                               .samples = samples,
                               .weight = record.weight};
    batch->stacks[batch->count] = batch->locked_stacks[batch->count] = record.stack;
    uint64_t marks[SAMPLE_MAX_LOCKS];
    raw_take_locks(reader, &batch->stacks[batch->count], marks);
    batch->times_ns[batch->count] = thread->last_event_ns;
    if (++batch->count == G_N_ELEMENTS(batch->traces))
        add_batch(reader);
}

/* Keeps the part of a wait that lies in the generation. One that lasts beyond its end is the wait
 * that was in progress then, so the copy in the thread's block must not count again. */
static void add_wait(struct raw_reader *reader, struct raw_thread *thread,
                     struct sample_record record)
{
    uint64_t began_ns = record.time_ns - MIN(record.time_ns, (uint64_t)record.weight);
    uint64_t from_ns = MAX(began_ns, reader->start_ns);
    uint64_t until_ns = MIN(record.time_ns, reader->end_ns);
    if (until_ns <= from_ns)
        return;
    if (thread && record.time_ns > reader->end_ns)
        thread->record.wait_stack = 0;
    record.weight = until_ns - from_ns;
    add_sample(reader, thread, record);
}

static void add_block(struct raw_reader *reader, const struct raw_block *block)
{
    /* The next generation's blocks hold only the ends of waits that began in this one. */
    bool only_waits = block->head.generation != reader->generation;
    bool is_snapshot = raw_is_snapshot(reader);
    struct raw_thread *thread = NULL;
    struct sample_record record;
    struct cursor records = raw_records(reader, block, sizeof(struct block), sizeof record);
    for (size_t at = 0; cursor_copy(&records, at, &record, sizeof record); at += sizeof record) {
        bool running = record.state == STATE_RUNNING;
        bool later = record.time_ns > reader->end_ns;
        if (running ? only_waits || (later && is_snapshot)
                    : later && record.time_ns - reader->end_ns >= record.weight)
            continue;
        if (reader->input->options.last_ns && record.time_ns < reader->start_ns)
            continue;
        thread = thread ? thread : raw_thread(reader, block->head.owner);
        (running ? add_sample : add_wait)(reader, thread, record);
    }
    reader->damaged_samples += block->head.count - records.size / sizeof record;
    input_touch(reader->input, block->head.size);
}

static void close_wait(struct raw_reader *reader, struct raw_thread *thread)
{
    const struct thread_block *block = &thread->record;
    uint64_t end_ns = reader->end_ns, until_ns = reader->end_active_ns;
    if (thread->end_ns && thread->end_ns < end_ns) {
        end_ns = thread->end_ns;
        until_ns = MIN(until_ns, active_clock_ns(&reader->header, end_ns));
    }
    uint64_t since_ns = MAX(block->wait_since_active_ns, reader->totals.start_active_ns);
    if (until_ns <= since_ns || block->wait_state == STATE_RUNNING ||
        block->wait_state >= THREAD_STATES || block->wait_end >= WALK_ENDS)
        return;
    add_wait(reader, thread,
             (struct sample_record){.time_ns = end_ns,
                                    .weight = until_ns - since_ns,
                                    .state = block->wait_state,
                                    .end = block->wait_end,
                                    .stack = block->wait_stack,
                                    .zone = block->wait_zone});
}

struct spill {
    uint32_t thread;          /* the stand-in */
    uint64_t samples, weight; /* shared out so far */
};

/* With one process, we know whose samples they are. */
static uint32_t add_stand_in(struct raw_reader *reader)
{
    struct profile *profile = reader->profile;
    struct profile_process process = {
        .name = STAND_IN_NAME, .command = STAND_IN_NAME, .executable = NO_INDEX};
    struct profile_thread thread = {.process = PROFILE_COUNT(profile, process) == 1
                                                   ? 0
                                                   : profile_add_process(profile, &process),
                                    .name = STAND_IN_NAME,
                                    .end_ns = raw_time(reader, reader->end_ns)};
    return profile_add_thread(profile, &thread);
}

static uint32_t add_gap_below(struct profile *profile, uint32_t node)
{
    struct profile_module gap = {.kind = MODULE_GAP, .path = ""};
    uint32_t location = profile_add_location(profile, profile_add_module(profile, &gap), 0);
    return profile_add_node(profile, node, location);
}

/* Each count takes an even share of the spilled time, and the shares add up exactly. */
static void add_spilled(struct raw_reader *reader, struct spill *spill, recording_ref ref,
                        uint32_t samples, bool below)
{
    const struct generation_totals *totals = &reader->totals;
    samples = MIN(samples, totals->spilled_samples - spill->samples);
    if (!samples)
        return;
    uint64_t marks[SAMPLE_MAX_LOCKS];
    raw_take_locks(reader, &ref, marks);
    uint32_t node = raw_node(reader, ref);
    if (node == NO_INDEX)
        return;
    spill->samples += samples;
    uint64_t due_ns = (__uint128_t)totals->spilled_ns * spill->samples / totals->spilled_samples;
    struct profile_trace trace = {.thread = spill->thread,
                                  .node = below ? add_gap_below(reader->profile, node) : node,
                                  .zone = NO_INDEX,
                                  .end = WALK_UNRECORDED,
                                  .measure = reader->header.measure,
                                  .samples = samples,
                                  .weight = due_ns - spill->weight};
    spill->weight = due_ns;
    profile_add_trace(reader->profile, &trace);
}

static void add_spilled_counts(struct raw_reader *reader)
{
    struct spill spill = {.thread = add_stand_in(reader)};
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const struct raw_block *block = &g_array_index(reader->blocks, struct raw_block, i);
        if (block->head.kind != BLOCK_NODES)
            continue;
        struct node_record node;
        struct cursor nodes = raw_records(reader, block, sizeof(struct block), sizeof node);
        for (uint32_t n = 0; cursor_copy(&nodes, n * sizeof node, &node, sizeof node); n++) {
            if (node.generation != reader->generation)
                continue;
            add_spilled(reader, &spill, block->ref + 1 + n, node.spilled, false);
            add_spilled(reader, &spill, block->ref + 1 + n, node.spilled_below, true);
        }
        input_touch(reader->input, block->head.size);
    }
    reader->damaged_samples += reader->totals.spilled_samples - spill.samples;
}

/* Growing is doubling, so the next step costs about as much again as the tables hold. */
static bool has_room(struct raw_reader *reader, size_t *afforded)
{
    const struct profile *profile = reader->profile;
    uint32_t rows = MAX(PROFILE_COUNT(profile, node), PROFILE_COUNT(profile, trace));
    if (MAX(rows, PROFILE_COUNT(profile, event)) > PROFILE_MAX_ROWS - (PROFILE_MAX_ROWS >> 4))
        return input_too_large(reader->input, "stacks and samples");
    size_t size = PROFILE_COUNT(profile, node) * sizeof(struct profile_node) +
                  PROFILE_COUNT(profile, trace) * sizeof(struct profile_trace) +
                  PROFILE_COUNT(profile, event) * sizeof(struct profile_event);
    if (size <= *afforded)
        return true;
    *afforded = size + size / 8;
    return input_can_afford(reader->input, 2 * size);
}

bool raw_add_samples(struct raw_reader *reader, const GArray *blocks)
{
    size_t afforded = 0;
    raw_list_former_names(reader);
    raw_find_lock_modules(reader);
    for (uint32_t i = 0; i < blocks->len; i++) {
        add_block(reader, &g_array_index(blocks, struct raw_block, i));
        if (!has_room(reader, &afforded))
            return false;
    }
    for (uint32_t i = 0; i < reader->threads->len; i++) {
        struct raw_thread *thread = &g_array_index(reader->threads, struct raw_thread, i);
        if (thread->row != NO_INDEX && thread->record.wait_stack)
            close_wait(reader, thread);
    }
    add_batch(reader);
    raw_drop_uncontended_locks(reader->profile);
    if (reader->totals.spilled_samples)
        add_spilled_counts(reader);
    return true;
}
