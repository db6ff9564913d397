/* Finds the published blocks of a raw recording. */
#include "profile/raw/reader.h"

#include <inttypes.h>

/* A block is blank only for the instant between its allocation and the writing of its size. Much
 * blank space means that the file's contents never arrived, and very much is not worth crossing. */
enum { BLANK_BELIEVABLE = BLOCK_MAX_SIZE, BLANK_LIMIT = 16 << 20 };

_Static_assert(BLOCK_KINDS <= 16, "a raw_target has four bits for the kind");

/* The kind and the count are what publish, so they are read before what they vouch for. */
static bool copy_head(const struct raw_reader *reader, uint64_t offset, struct block *head)
{
    const struct block *shared = cursor_peek(&reader->file, offset, sizeof *shared);
    if (!shared)
        return false;
    uint32_t kind = __atomic_load_n(&shared->kind, __ATOMIC_ACQUIRE);
    uint32_t count = __atomic_load_n(&shared->count, __ATOMIC_ACQUIRE);
    *head = *shared;
    head->kind = kind;
    head->count = count;
    return true;
}

struct cursor raw_records(const struct raw_reader *reader, const struct raw_block *block,
                          size_t fixed_size, size_t record_size)
{
    uint64_t offset = raw_offset(block->ref);
    uint64_t whole = MIN(block->head.size, reader->file.size - MIN(offset, reader->file.size));
    uint64_t room = whole > fixed_size ? (whole - fixed_size) / record_size : 0;
    size_t size = MIN(block->head.count, room) * record_size;
    return cursor_over(cursor_peek(&reader->file, offset + fixed_size, size), size);
}

bool raw_copy_block(const struct raw_reader *reader, recording_ref ref, enum block_kind kind,
                    void *out, size_t size)
{
    return raw_target(reader, ref, kind) &&
           cursor_copy(&reader->file, raw_offset(ref), out, size) &&
           ((struct block *)out)->size >= size;
}

static void mark_targets(struct raw_reader *reader, const struct raw_block *block)
{
    if (block->head.kind != BLOCK_NODES) {
        if (!reader->targets[block->ref].kind)
            reader->targets[block->ref].kind = block->head.kind;
        return;
    }
    size_t count = raw_records(reader, block, sizeof(struct block), RECORDING_REF_UNIT).size /
                   RECORDING_REF_UNIT;
    for (struct raw_target *node = &reader->targets[block->ref + 1]; count; node++, count--)
        if (!node->kind)
            node->kind = BLOCK_NODES;
}

static bool count_fits(const struct block *head)
{
    size_t room = head->size - sizeof *head;
    if (head->kind == BLOCK_SAMPLES)
        return head->count <= room / sizeof(struct sample_record);
    if (head->kind == BLOCK_NODES)
        return head->count <= room / sizeof(struct node_record);
    return true;
}

/* Whether the block is part of what is being read: the recording proper, or one bench in it. */
static bool is_wanted(const struct raw_reader *reader, const struct raw_block *block)
{
    enum block_kind kind = block->head.kind;
    if (kind == BLOCK_MODULE || kind == BLOCK_FILE_PART || kind == BLOCK_NODES ||
        kind == BLOCK_ZONE_PATH || kind == BLOCK_HEAP || kind == BLOCK_HEAP_SITES)
        return true;
    const struct bench_run *bench = reader->input->options.bench;
    recording_ref ref = kind == BLOCK_THREAD ? block->ref : block->head.owner;
    const struct thread_block *thread =
        cursor_peek(&reader->file, raw_offset(bench ? bench->thread : ref), sizeof *thread);
    if (!bench)
        return !thread || thread->block.kind != BLOCK_THREAD || !thread->bench;
    if (kind == BLOCK_PROCESS)
        return thread && block->ref == thread->block.owner;
    return ref == bench->thread &&
           (kind == BLOCK_THREAD || block->head.generation + 1 >= reader->generation);
}

static bool is_blank(const struct block *head)
{
    return head->kind == BLOCK_UNPUBLISHED && !block_size_is_valid(head->size);
}

static uint64_t end_of_blank(const struct raw_reader *reader, uint64_t offset)
{
    struct block head;
    uint64_t end = offset;
    while (end - offset < BLANK_LIMIT && copy_head(reader, end, &head) && is_blank(&head))
        end += BLOCK_MIN_SIZE;
    return end;
}

/* What ends a blank in a live recording may be the inside of a block that has just been filled. Its
 * size was written first, so a second look finds that. */
static uint64_t settled_end_of_blank(const struct raw_reader *reader, uint64_t offset)
{
    uint64_t end = end_of_blank(reader, offset);
    for (uint64_t again; reader->input->live && (again = end_of_blank(reader, offset)) < end;)
        end = again;
    return end;
}

static bool visit(struct raw_reader *reader, struct raw_block block)
{
    const struct block *head = &block.head;
    bool sized = block_size_is_valid(head->size);
    if (!sized || (!count_fits(head) && !reader->input->live))
        return input_damaged(reader->input, "the block at byte %" PRIu64 " has a wrong %s",
                             raw_offset(block.ref), sized ? "count" : "size");
    if (head->kind > BLOCK_FREE && head->kind < BLOCK_KINDS && is_wanted(reader, &block)) {
        if (reader->input->options.bench) /* which may have run across a rotation */
            block.head.generation = reader->generation;
        g_array_append_val(reader->blocks, block);
        mark_targets(reader, &block);
    }
    input_touch(reader->input, head->size);
    return true;
}

bool raw_walk_blocks(struct raw_reader *reader)
{
    g_array_set_size(reader->blocks, 0);
    uint64_t offset = RECORDING_HEADER_SIZE, blank = 0;
    struct block head;
    while (blank < BLANK_LIMIT && copy_head(reader, offset, &head)) {
        if (is_blank(&head)) {
            uint64_t size = settled_end_of_blank(reader, offset) - offset;
            blank += size;
            offset += size;
        } else if (visit(reader, (struct raw_block){head, offset / RECORDING_REF_UNIT})) {
            offset += head.size;
        } else {
            return false;
        }
    }
    reader->cut_short |= blank > (reader->input->live ? BLANK_LIMIT - 1 : BLANK_BELIEVABLE);
    return true;
}
