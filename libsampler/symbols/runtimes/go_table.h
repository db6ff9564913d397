/* Go's own table of functions, lines and inlined calls, which stripping leaves in place. This reads
 * the layouts of Go 1.18 and later. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

struct go_table {
    struct cursor bytes;    /* from its header on */
    uint64_t text_start;    /* what the addresses in it count from */
    struct cursor funcdata; /* where the trees of inlined calls lie; may be empty */
};

bool go_table_find(const struct elf_file *program, struct go_table *table);

/* Describes the places that have no scope yet, and returns whether there were any in the table.
 * What it allocates is added to `memory`, for g_free. */
bool go_table_apply(const struct go_table *table, struct places places, GPtrArray *memory);
