/* Turns a profile's addresses into functions, source positions and inlined calls.
 *
 * Nothing here fails: what cannot be known stays NULL or 0 in the frames, and the module's
 * `symbols` and `note` say why. Debug data is parsed in short-lived child processes, which are
 * gone when a call returns, so damaged files cannot crash or hang the caller. */
#pragma once

#include "profile/profile.h"
#include "symbols/lookup/code_place.h"

/* Gives at least one frame to every location of every module that is still SYMBOLS_PENDING, and
 * sets those modules' `symbols`, `debug_path` and `note`. Does no work on a finished profile. */
void profile_symbolize(struct profile *profile);

/* Readies a profile for saving: symbolizes it, and stores its hot source lines (sources.h). */
void profile_make_self_contained(struct profile *profile);

/* Fills in `places`, adding their frames to the profile's frame table (which may move). Each call
 * reads the module's debug data anew, so ask for many places at once. Fails if the module's file
 * is missing or is no longer the one that ran. It forks the caller, so the C API does not use it.
 */
bool profile_symbolize_places(struct profile *profile, uint32_t module, struct code_place *places,
                              size_t count, GError **error);
