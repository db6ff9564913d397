/* Module blocks, which all processes share: each function finds an equal one, or adds it. */
#pragma once

#include "record/writer.h"

/* `wanted` gives the fields after the block's header. `image` is the vDSO's, or NULL. */
recording_ref writer_add_module(const struct writer *writer, const struct module_block *wanted,
                                const char *path, const void *image, size_t image_size);
recording_ref writer_add_anonymous_module(const struct writer *writer, int pid);
recording_ref writer_add_gap_module(const struct writer *writer);

/* The block that writer_add_module would share, or NULL. */
struct module_block *writer_find_module(const struct writer *writer,
                                        const struct module_block *wanted, const char *path,
                                        size_t image_size);
