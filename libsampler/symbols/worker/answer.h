/* A finished lookup as one block of bytes, which passes from a worker to the process that asked. */
#pragma once

#include "symbols/lookup/lookup.h"

GBytes *answer_encode(const struct lookup *lookup);

/* Whether `bytes` is complete, and refers to nothing outside itself. A worker's memory may have
 * been corrupted before it answered. */
bool answer_is_whole(GBytes *bytes, size_t address_count);

/* As struct place. */
struct found_place {
    uint64_t address, function_address, function_size, entry;
    uint32_t first_frame, frame_count; /* in the answer; there is at least one */
    uint32_t unit;
    const char *unit_name;
    enum place_role role;
    enum jump_coverage coverage;
    struct call_target target;
    const char *target_function; /* demangled, where the target may have a shared body */
};

struct answer {
    uint32_t module;
    struct profile_module outcome; /* only the fields that a lookup sets */
    struct found_place *places;    /* those that were asked for come first, in order */
    uint32_t place_count;
    struct profile_frame *frames;
};

/* `bytes` must be whole. The strings go to the profile. */
struct answer *answer_decode(GBytes *bytes, struct profile *profile, uint32_t module);
void answer_free(void *answer);

/* Symbolizes a location. */
void answer_give_frames(const struct answer *answer, const struct found_place *place,
                        struct profile *profile, uint32_t location);
