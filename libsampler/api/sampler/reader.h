/* The way to libsampler-reader.so, which is opened on first need and never closed. */
#pragma once

#include "api/reader_ops.h"
#include "api/sampler/locks.h"

struct reader {
    const struct reader_ops *ops; /* NULL, with sprof_error set, if the library cannot be loaded */
    struct held_lock lock;
};

struct reader reader_acquire(void);
void reader_release(const struct reader *reader);

/* Holds the reader to the end of the scope. */
#define WITH_READER(name)                                                                          \
    const struct reader name __attribute__((cleanup(reader_release))) = reader_acquire()
