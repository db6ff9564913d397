/* Reading profiles, raw or finished. The caller owns the result. Failures are in PROFILE_ERROR,
 * and their messages name the file, the cause and the remedy.
 *
 * A file that was cut short loads as far as it is whole, and its runs say `cut_short`. A raw
 * recording has no frames until it is symbolized. */
#pragma once

#include "profile/load_options.h"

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
