/* What the raw_*.c files share while they turn one generation of a recording into a profile.
 * Private to profile/.
 *
 * The recording may be live, cut short or damaged. So records are copied before they are checked,
 * and a ref is followed only if the walk over the blocks found the expected kind of thing there. */
#pragma once

#include "profile/input.h"

/* A published block. `head` is a copy, whose `size` was checked; its `count` was not. */
struct raw_block {
    struct block head;
    recording_ref ref;
};

/* What lies at a ref, and the row that it became. */
struct raw_target {
    uint32_t kind : 4;       /* enum block_kind; BLOCK_NODES at a node, not at its block */
    uint32_t row_after : 28; /* the row plus one, or 0; what a row is depends on the kind */
};

/* Samples on their way into the profile; see profile_expect_traces. */
enum { RAW_BATCH_SIZE = 64 };
struct raw_batch {
    struct profile_trace traces[RAW_BATCH_SIZE];
    recording_ref stacks[RAW_BATCH_SIZE];        /* which become the traces' nodes */
    recording_ref locked_stacks[RAW_BATCH_SIZE]; /* the same, with the nodes for their locks */
    uint64_t times_ns[RAW_BATCH_SIZE];
    uint32_t count;
};

struct raw_reader {
    struct input *input;
    struct profile *profile;
    struct recording_header header; /* a copy */
    struct cursor file;             /* as far as there can be blocks */
    GArray *blocks;                 /* of struct raw_block, in the file's order */
    struct raw_target *targets;     /* one for each ref */
    bool cut_short;

    uint32_t generation;
    struct generation_totals totals;
    uint64_t start_ns, end_ns; /* of the generation, CLOCK_MONOTONIC */
    uint64_t end_active_ns;
    uint64_t damaged_samples, heap_interval;
    struct raw_batch batch;

    GArray *processes, *threads; /* of struct raw_process and raw_thread */
    GArray *former_names;        /* these two are private to thread_names.c */
    GHashTable *rows_by_name;
    bool has_locks;
};

struct raw_process {
    struct raw_block block;
    uint64_t end_ns; /* by its own word or its successor's start; 0 if unknown */
    uint32_t row;    /* in the profile, or NO_INDEX */
    struct process_block record;
};

struct raw_thread {
    struct thread_block record;
    recording_ref ref;
    uint32_t process; /* in the reader's `processes` */
    uint32_t row;     /* in the profile, or NO_INDEX */
    uint64_t end_ns;  /* its own or its process's; 0 if unknown */
    uint64_t last_event_ns;
};

static inline uint64_t raw_offset(recording_ref ref)
{
    return (uint64_t)ref * RECORDING_REF_UNIT;
}

/* NULL unless `ref` leads to something of that kind. */
static inline struct raw_target *raw_target(const struct raw_reader *reader, recording_ref ref,
                                            enum block_kind kind)
{
    bool found = ref < reader->file.size / RECORDING_REF_UNIT && reader->targets[ref].kind == kind;
    return found ? &reader->targets[ref] : NULL;
}

/* Whether the generation that is read is still going on. */
static inline bool raw_is_snapshot(const struct raw_reader *reader)
{
    return reader->input->live && !reader->input->options.previous_generation;
}

/* A CLOCK_MONOTONIC time as a place on the run's timeline. */
static inline uint64_t raw_time(const struct raw_reader *reader, uint64_t time_ns)
{
    return CLAMP(time_ns, reader->start_ns, reader->end_ns) - reader->start_ns;
}

/* raw_blocks.c */

/* Fills `blocks` and `targets`. May be called again, to catch up with a live recording. */
bool raw_walk_blocks(struct raw_reader *reader);

/* Copies the first `size` bytes of the block at `ref`, if it is of that kind and has them. */
bool raw_copy_block(const struct raw_reader *reader, recording_ref ref, enum block_kind kind,
                    void *out, size_t size);

/* The records of `record_size` bytes that follow a block's fixed part: as many as it counts and as
 * are whole in the file. */
struct cursor raw_records(const struct raw_reader *reader, const struct raw_block *block,
                          size_t fixed_size, size_t record_size);

/* raw_tasks.c */

/* Copies the process and thread blocks, and with them the waits in progress. */
void raw_copy_tasks(struct raw_reader *reader);
/* Adds those that lived during the generation, and the launches that went unanswered. */
void raw_add_tasks(struct raw_reader *reader);
/* The thread at `ref`, now in the profile at its `row`; or NULL. */
struct raw_thread *raw_thread(struct raw_reader *reader, recording_ref ref);
/* The first process's command line, or NULL. The profile owns it. */
const char *raw_command(struct raw_reader *reader);
uint64_t raw_cpu_time(const struct raw_reader *reader);

/* raw_stacks.c: rows of the profile, added when first asked for; NO_INDEX for a bad ref. */

uint32_t raw_module(struct raw_reader *reader, recording_ref ref);
uint32_t raw_node(struct raw_reader *reader, recording_ref ref);
/* Does most of raw_node's work for up to RAW_BATCH_SIZE stacks side by side, which is faster. */
void raw_prepare_nodes(struct raw_reader *reader, const recording_ref *refs, size_t count);

/* raw_samples.c */

/* Adds the samples of `blocks`, the waits in progress, and the counts that a full file spilled. */
bool raw_add_samples(struct raw_reader *reader, const GArray *blocks);

/* heap.c */

/* Adds the totals of the heap, and its size over time. */
void raw_add_heap(struct raw_reader *reader);

/* raw_zones.c */

/* The profile's row for a zone path, added when first asked for; NO_INDEX for 0 or a bad ref. */
uint32_t raw_zone(struct raw_reader *reader, recording_ref ref);
/* When the last event in a BLOCK_ZONE_EVENTS ended, or 0. */
uint64_t raw_last_zone_end(const struct raw_reader *reader, const struct raw_block *block);
/* Adds the generation's totals, and for a timeline its single events. */
bool raw_add_zones(struct raw_reader *reader);

/* thread_names.c */

void raw_list_former_names(struct raw_reader *reader);
/* The profile's row for the thread under the name that it had at the sample. */
uint32_t raw_row_of_sample(struct raw_reader *reader, const struct raw_thread *thread,
                           const struct sample_record *sample);

/* locks.c */

void raw_find_lock_modules(struct raw_reader *reader);
/* Moves `stack` up to its innermost frame of code, and returns how many lock marks were below it.
 */
uint32_t raw_take_locks(const struct raw_reader *reader, recording_ref *stack,
                        uint64_t marks[SAMPLE_MAX_LOCKS]);
void raw_add_lock_events(struct raw_reader *reader, recording_ref stack,
                         const struct profile_event *sample);
void raw_drop_uncontended_locks(struct profile *profile);

/* After the stacks: gives modules the copies of their files, and adds those that were only loaded.
 */
void raw_add_files(struct raw_reader *reader);
