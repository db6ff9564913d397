/* A finished lookup as one block of bytes, which passes from a worker to the process that asked. */
#pragma once

#include "symbols/lookup/code_place.h"
#include "symbols/lookup/lookup.h"

GBytes *answer_encode(const struct lookup *lookup);

/* Whether `answer` is complete, and refers to nothing outside itself. A worker's memory may have
 * been corrupted before it answered. */
bool answer_is_whole(GBytes *answer, size_t address_count);

/* Copies a whole answer into the profile: the module's `symbols`, `debug_path` and `note` into
 * `module`, and frames into the frame table. Fills in all of each place but its address. */
void answer_apply(GBytes *answer, struct profile *profile, struct profile_module *module,
                  struct code_place *places);
