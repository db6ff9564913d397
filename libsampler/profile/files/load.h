/* Reading profiles, raw or finished. The caller owns the result. Failures are in PROFILE_ERROR,
 * and their messages name the file, the cause and the remedy.
 *
 * A file that was cut short loads as far as it is whole, and its runs say `cut_short`. A raw
 * recording has no frames until it is symbolized. */
#pragma once

#include "profile/profile.h"

/* NULL, or all zero, is the default for everything. */
struct load_options {
    bool timeline;            /* fill the event and zone event tables too */
    bool previous_generation; /* of a raw recording: the one that recording_turn has just ended */
    bool trusted;             /* it is known to be recorded here: see from_elsewhere in a module */
    uint64_t last_ns; /* of a live recording: only the samples this recent. CPU times stay whole */
    const struct bench_run *bench; /* of a raw recording: read this alone */
};

struct profile *profile_load(const char *path, const struct load_options *options, GError **error);

/* Merges `count` files, at least one, into one profile. */
struct profile *profile_load_all(const char *const *paths, size_t count,
                                 const struct load_options *options, GError **error);

/* A snapshot of a recording that is mapped shared, `size` bytes of it, and that may be going on. */
struct profile *profile_load_recording(const struct recording_header *recording, size_t size,
                                       const struct load_options *options, GError **error);

/* The contents of a file, aligned as by malloc. `name` stands for it in messages. */
struct profile *profile_load_bytes(const void *bytes, size_t size, const char *name,
                                   const struct load_options *options, GError **error);
