/* Turns a profile's addresses into functions, source positions and inlined calls.
 *
 * Nothing here fails: what cannot be known stays NULL or 0 in the frames, and the module's
 * `symbols` and `note` say why. Debug data is parsed in short-lived child processes, which are
 * gone when a call returns, so damaged files cannot crash or hang the caller. */
#pragma once

#include "profile/profile.h"

/* Gives at least one frame to every location, says in each module where its names came from, and
 * restores tail calls, which renumbers the nodes. On a finished profile it only looks whether
 * better debug data has turned up since, and uses that. */
void profile_symbolize(struct profile *profile);

/* Only gives frames to the locations that have none. */
void profile_name_new_locations(struct profile *profile);

/* Readies a profile for saving: symbolizes it, and stores its hot source lines (sources.h). */
void profile_make_self_contained(struct profile *profile);

/* Any address of a module, sampled or not. */
struct code_place {
    uint64_t address; /* in the ELF file; the caller sets it */
    bool by_symbol;   /* likewise: if a symbol covers it, that will do, which is far quicker */
    uint64_t function_address, function_size; /* by the symbol or the unwind table; 0 if unknown */
    uint32_t first_frame, frame_count;        /* as in a profile_location */
};

/* Fills in `places`, adding their frames to the profile's frame table (which may move). Each call
 * reads the module's debug data anew, so ask for many places at once. Fails if the module's file
 * is missing or is no longer the one that ran. */
bool profile_symbolize_places(struct profile *profile, uint32_t module, struct code_place *places,
                              size_t count, GError **error);
