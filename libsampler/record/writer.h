/* The writer of raw recordings. It knows nothing of the process that is sampled, and has no global.
 *
 * Everything in this folder is signal-safe, and lock-free across threads and processes. Whatever
 * adds to the recording returns NULL, 0 or false once it is full. */
#pragma once

#include "format/recording.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

struct node_index;

/* One for each process that writes. Its owner fills it in. */
struct writer {
    struct recording_header *recording;
    uint64_t mapped_size; /* may shrink at any time */
    struct node_index *node_index;
    /* As madvise, but returns a negative errno. It is the only system call that writing makes. */
    long (*advise)(void *start, size_t size, int advice);
};

/* That, for a writer that is not inside the profiled program. */
static inline long advise_through_libc(void *start, size_t size, int advice)
{
    return madvise(start, size, advice) == 0 ? 0 : -errno;
}

static inline uint32_t writer_generation(const struct writer *writer)
{
    return __atomic_load_n(&writer->recording->generation, __ATOMIC_RELAXED);
}

static inline struct generation_totals *writer_totals(const struct writer *writer)
{
    return &writer->recording->totals[writer_generation(writer) & 1];
}

static inline void writer_count_loss(const struct writer *writer, enum loss cause, uint64_t count)
{
    __atomic_fetch_add(&writer_totals(writer)->losses[cause], count, __ATOMIC_RELAXED);
}

/* NULL unless `size` bytes at `ref` lie in the mapping. */
static inline void *writer_record_at(const struct writer *writer, recording_ref ref, size_t size)
{
    uint64_t end = (uint64_t)ref * RECORDING_REF_UNIT + size;
    return ref && end <= writer->mapped_size ? recording_at(writer->recording, ref) : NULL;
}

/* 0 for NULL. */
static inline recording_ref writer_ref_of(const struct writer *writer, const void *record)
{
    return record ? recording_ref_of(writer->recording, record) : 0;
}
