/* Puts an OpenMP worker's stack under that of the thread that opened its region.
 *
 * The opener stays inside the runtime's call until the region ends, so its callers can be walked
 * from registers that it saved. A region thus costs no walk of its own. Signal-safe. */
#pragma once

#include "capture/handler/walk.h"

/* The region that a worker last joined. It is over once the region's id has changed. */
struct membership {
    struct region *region;
    uint64_t id;
    bool in_body; /* else the worker waits, or runs the region's tasks */
};

struct region {
    uint64_t id;     /* 0 while it is free; atomic */
    uint32_t pins;   /* walks of the opener's stack that are in progress; atomic */
    int pid;         /* a fork child has none of those walks */
    uintptr_t entry; /* the runtime's function */
    struct membership outer;
    struct registers registers;
} __attribute__((aligned(64)));

/* The caller saves its registers in the region before any worker joins. NULL if too many are open.
 */
struct region *region_open(uintptr_t entry, struct membership outer);
void region_close(struct region *region);

/* Extends a finished walk of a worker's own stack, if that is at work for the region. */
void walk_to_openers(struct walk *walk, struct membership membership);
