/* The compiled functions that hold an annotation's code: inlined code lies in its callers', and a
 * template's in each instance. Nothing is folded here, so each sample stays on its instruction. */
#pragma once

#include "cli/annotate/annotation.h"
#include "cli/annotate/decoder.h"
#include "symbols/symbolize.h"

#define ROUTINE_AT(routines, index) (&g_array_index(routines, struct routine, index))

/* A sampled address. */
struct spot {
    uint64_t address; /* for a call, that of its last byte */
    struct cost cost;
};

/* An instruction, and what is known of it. Only those that are shown have places. */
struct step {
    const struct listed_instruction *instruction;
    struct cost cost;
    bool shown;
    struct code_place place;
    struct code_place target; /* of a branch out of the routine */
};

struct routine {
    uint32_t module;
    uint64_t address;
    uint32_t frame;        /* the outermost of one of its locations, in the annotation's view */
    uint32_t chosen_frame; /* of the annotation's functions in it; inlined only if all are */
    struct cost chosen;    /* the time of the annotation's functions in it */
    struct cost cost;
    GArray *spots; /* ascending */

    GArray *instructions;
    struct step *steps;
    uint32_t step_count; /* 0, with `error` set, if the code cannot be had */
    GError *error;
};

/* Returns the caller's array of struct routine, hottest first. The annotation's view must be of
 * GRANULARITY_ADDRESS, and of this profile, to which frames are added. */
GArray *routines_of(const struct annotation *annotation, struct profile *profile);
