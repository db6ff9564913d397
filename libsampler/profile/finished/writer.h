/* Writes the sections of a finished profile to a stream. Private to profile/.
 *
 * Errors are kept in the writer, which does nothing more after the first. */
#pragma once

#include "profile/finished/schema.h"

#include <stdio.h>
#include <zstd.h>

typedef struct finished_writer {
    FILE *out; /* the caller's */
    int error; /* an errno value, or 0 */
    bool started;
    uint32_t written[SECTION_KINDS];
    ZSTD_CCtx *zstd;
    int level; /* of compression */
} finished_writer;

finished_writer finished_writer_start(FILE *out);
void finished_writer_clear(finished_writer *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(finished_writer, finished_writer_clear)

/* A whole file. */
void write_finished(finished_writer *writer, const struct profile *profile);

/* Or a file in steps: its start with the tables that all runs share, any number of parts with the
 * tables that belong to runs, and its end. Shared tables that have grown may be written again
 * before a part. */
void write_shared_tables(finished_writer *writer, const struct profile *profile);
void write_part(finished_writer *writer, const struct profile *profile);
/* Empties the tables that write_part wrote, to make room for the next part. */
void forget_part(struct profile *profile);
/* Copies all that another writer's write_part calls wrote to `spool`. If the nodes have been
 * renumbered since, `new_nodes` gives each one's new number; else it is NULL. */
void write_spooled_parts(finished_writer *writer, FILE *spool, const uint32_t *new_nodes);
void write_end(finished_writer *writer);
