#include "capture/handler/blocks.h"

#include <errno.h>
#include <sys/mman.h>

enum { COMMIT_STEP = 32 << 10, LARGEST_APPENDED_BLOCK = 16 << 10 };

static struct block *take_recycled(uint32_t size)
{
    uint64_t *list = &sampler.recording->free_blocks[block_size_class(size)];
    uint64_t head = __atomic_load_n(list, __ATOMIC_ACQUIRE);
    for (;;) {
        struct block *block = record_at((recording_ref)head, size);
        if (!block)
            return NULL;
        recording_ref next = __atomic_load_n(&block->next, __ATOMIC_RELAXED);
        if (__atomic_compare_exchange_n(list, &head, free_list_head(head, next), false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
            return block;
    }
}

/* On a full disk this fails where a plain store would raise SIGBUS. */
static bool commit_up_to(uint64_t end, uint64_t limit)
{
    struct recording_header *recording = sampler.recording;
    uint64_t committed = __atomic_load_n(&recording->committed, __ATOMIC_ACQUIRE);
    if (end <= committed)
        return true;
    if (recording->full == FULL_DISK)
        return false;
    uint64_t target = (end + COMMIT_STEP - 1) / COMMIT_STEP * COMMIT_STEP;
    target = target < limit ? target : limit;
    long error =
        KERNEL(SYS_madvise, (char *)recording + committed, target - committed, MADV_POPULATE_WRITE);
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

static struct block *take_fresh(uint32_t size)
{
    struct recording_header *recording = sampler.recording;
    uint64_t used = __atomic_load_n(&recording->used, __ATOMIC_RELAXED);
    do {
        uint64_t limit = __atomic_load_n(&sampler.mapped_size, __ATOMIC_RELAXED);
        if (used < RECORDING_HEADER_SIZE || used > limit || size > limit - used ||
            !commit_up_to(used + size, limit))
            return NULL;
    } while (!__atomic_compare_exchange_n(&recording->used, &used, used + size, false,
                                          __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
    return (struct block *)((char *)recording + used);
}

static struct block *take(uint32_t size, recording_ref owner)
{
    struct block *block = take_recycled(size);
    if (!block && !(block = take_fresh(size)))
        return NULL;
    /* Field by field: a reader steps over the block by its size, which must never flicker. */
    block->size = size;
    block->generation = current_generation();
    block->count = block->next = block->death = 0;
    block->owner = owner;
    block->open = 1;
    return block;
}

static void note_fullness(void)
{
    if (sampler.recording->full == NOT_FULL)
        sampler.recording->full = FULL_SIZE_LIMIT;
}

void *block_allocate(size_t size, recording_ref owner)
{
    if (size > BLOCK_MAX_SIZE)
        return NULL;
    uint32_t rounded = BLOCK_MIN_SIZE;
    while (rounded < size)
        rounded *= 2;
    struct block *block = take(rounded, owner);
    if (!block)
        note_fullness();
    return block;
}

bool appender_renew(struct appender *appender, enum block_kind kind, size_t record_size,
                    recording_ref owner)
{
    /* Blocks stay small for a thread that writes little in a generation. */
    uint32_t size = appender->count == appender->capacity ? appender->size * 2 : appender->size / 2;
    size = size < BLOCK_MIN_SIZE ? BLOCK_MIN_SIZE : size;
    size = size > LARGEST_APPENDED_BLOCK ? LARGEST_APPENDED_BLOCK : size;
    appender_close(appender);
    for (; owner && size >= BLOCK_MIN_SIZE; size /= 2) {
        struct block *block = take(size, owner);
        if (!block)
            continue;
        *appender = (struct appender){.block = block,
                                      .capacity = (size - sizeof *block) / record_size,
                                      .generation = block->generation,
                                      .size = size};
        block_publish(block, kind);
        return true;
    }
    note_fullness();
    return false;
}
