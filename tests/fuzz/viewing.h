/* What the fuzzers do with a profile that loaded: all that a command would. */
#pragma once

#include "profile/files/load.h"
#include "view/options.h"

/* Prints the report and the zones to nowhere. Every location must have its frames. */
void view_everything(const struct profile *profile, const struct view_options *options);

/* Loads the bytes, and if they are taken, saves, reloads, merges and views them. Aborts if a
 * refusal does not name the file, or if what was loaded does not load again once saved. */
void load_and_view(const uint8_t *bytes, size_t size, const struct load_options *options);
