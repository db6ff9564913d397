/* Room in the recording. */
#pragma once

#include "record/writer.h"

/* A zeroed, unpublished block of at least `size` bytes, header included, in the current
 * generation; or NULL if the recording is full. */
void *block_allocate(const struct writer *writer, size_t size, recording_ref owner);

static inline recording_ref block_publish(const struct writer *writer, struct block *block,
                                          enum block_kind kind)
{
    __atomic_store_n(&block->kind, kind, __ATOMIC_RELEASE);
    return recording_ref_of(writer->recording, block);
}

/* Says that its owner will write no more to it. Takes NULL. */
static inline void block_close(struct block *block)
{
    if (block)
        __atomic_store_n(&block->open, 0, __ATOMIC_RELEASE);
}

/* One thread's series of equal records, in blocks that grow. All zero is an empty one. It keeps its
 * own counts, so that no damage to the file can send a write astray. */
struct appender {
    struct block *block;
    uint32_t count, capacity, generation, size;
};

bool appender_renew(const struct writer *writer, struct appender *appender, enum block_kind kind,
                    size_t record_size, recording_ref owner);

/* Where the next record goes, or NULL. Fill it, then commit. */
static inline void *appender_reserve(const struct writer *writer, struct appender *appender,
                                     enum block_kind kind, size_t record_size, recording_ref owner)
{
    if ((appender->count == appender->capacity ||
         appender->generation != writer_generation(writer)) &&
        !appender_renew(writer, appender, kind, record_size, owner))
        return NULL;
    return (char *)(appender->block + 1) + appender->count * record_size;
}

static inline void appender_commit(struct appender *appender)
{
    __atomic_store_n(&appender->block->count, ++appender->count, __ATOMIC_RELEASE);
}

static inline void appender_close(struct appender *appender)
{
    block_close(appender->block);
    *appender = (struct appender){0};
}
