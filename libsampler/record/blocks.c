#include "record/blocks.h"

#include "arch/cpu.h"

#include <errno.h>
#include <sys/mman.h>

enum { COMMIT_STEP = 32 << 10, LARGEST_APPENDED_BLOCK = 16 << 10 };

static struct block *take_recycled(const struct writer *writer, uint32_t size)
{
    uint64_t *list = &writer->recording->free_blocks[block_size_class(size)];
    uint64_t head = __atomic_load_n(list, __ATOMIC_ACQUIRE);
    for (;;) {
        struct block *block = writer_record_at(writer, (recording_ref)head, size);
        if (!block)
            return NULL;
        recording_ref next = __atomic_load_n(&block->next, __ATOMIC_RELAXED);
        if (__atomic_compare_exchange_n(list, &head, free_list_head(head, next), false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
            return block;
    }
}

/* On a full disk this fails where a plain store would raise SIGBUS. */
static bool commit_up_to(const struct writer *writer, uint64_t end, uint64_t limit)
{
    struct recording_header *recording = writer->recording;
    uint64_t committed = __atomic_load_n(&recording->committed, __ATOMIC_ACQUIRE);
    if (end <= committed)
        return true;
    if (recording->full == FULL_DISK)
        return false;
    uint64_t target = (end + COMMIT_STEP - 1) / COMMIT_STEP * COMMIT_STEP;
    target = target < limit ? target : limit;
    uint64_t start = committed & -page_size();
    long error = writer->advise((char *)recording + start, target - start, MADV_POPULATE_WRITE);
    if (error) {
        /* Other errors are this process's own, such as being killed just now. */
        if (error == -EFAULT)
            recording->full = FULL_DISK;
        return false;
    }
    while (committed < target &&
           !__atomic_compare_exchange_n(&recording->committed, &committed, target, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
    return true;
}

static struct block *take_fresh(const struct writer *writer, uint32_t size)
{
    struct recording_header *recording = writer->recording;
    uint64_t used = __atomic_load_n(&recording->used, __ATOMIC_RELAXED);
    do {
        uint64_t limit = __atomic_load_n(&writer->mapped_size, __ATOMIC_RELAXED);
        if (used < RECORDING_HEADER_SIZE || used > limit || size > limit - used ||
            !commit_up_to(writer, used + size, limit))
            return NULL;
    } while (!__atomic_compare_exchange_n(&recording->used, &used, used + size, false,
                                          __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
    return (struct block *)((char *)recording + used);
}

static struct block *take(const struct writer *writer, uint32_t size, recording_ref owner)
{
    struct block *block = take_recycled(writer, size);
    if (!block && !(block = take_fresh(writer, size)))
        return NULL;
    /* Field by field: a reader steps over the block by its size, which must never flicker. */
    block->size = size;
    block->generation = writer_generation(writer);
    block->count = block->next = block->death = 0;
    block->owner = owner;
    block->open = 1;
    return block;
}

static void note_fullness(const struct writer *writer)
{
    if (writer->recording->full == NOT_FULL)
        writer->recording->full = FULL_SIZE_LIMIT;
}

static uint32_t block_size_for(size_t size)
{
    uint32_t rounded = BLOCK_MIN_SIZE;
    while (rounded < size)
        rounded *= 2;
    return rounded;
}

void *block_allocate(const struct writer *writer, size_t size, recording_ref owner)
{
    if (size > BLOCK_MAX_SIZE)
        return NULL;
    struct block *block = take(writer, block_size_for(size), owner);
    if (!block)
        note_fullness(writer);
    return block;
}

bool appender_renew(const struct writer *writer, struct appender *appender, enum block_kind kind,
                    size_t record_size, recording_ref owner)
{
    /* Blocks stay small for a thread that writes little in a generation. */
    uint32_t size = appender->count == appender->capacity ? appender->size * 2 : appender->size / 2;
    uint32_t least = block_size_for(sizeof(struct block) + record_size);
    size = size < least ? least : size;
    size = size > LARGEST_APPENDED_BLOCK ? LARGEST_APPENDED_BLOCK : size;
    appender_close(appender);
    for (; owner && size >= least; size /= 2) {
        struct block *block = take(writer, size, owner);
        if (!block)
            continue;
        *appender = (struct appender){.block = block,
                                      .capacity = (size - sizeof *block) / record_size,
                                      .generation = block->generation,
                                      .size = size};
        block_publish(writer, block, kind);
        return true;
    }
    note_fullness(writer);
    return false;
}
