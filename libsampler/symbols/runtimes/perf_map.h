/* Names code made at run time by /tmp/perf-PID.map, whose lines read "START SIZE name" in hex. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* To be freed. */
char *perf_map_path(int32_t pid);

void look_up_perf_map(struct lookup *lookup, const char *path, uint64_t started_unix_ns);

/* Names the places that the lines of `text` cover; a later line overrules an earlier one. Other
 * lines, and a last one that has no end, are skipped. The names are kept in `names`. */
void perf_map_apply(struct cursor text, struct places places, GStringChunk *names);
