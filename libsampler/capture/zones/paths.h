/* The paths that one thread's zones have taken, and the steps that lead from one to the next.
 *
 * A name is known by its key, a 64-bit hash, so threads share no table and need no lock. */
#pragma once

#include "capture/zones/arena.h"
#include "capture/zones/slowest.h"
#include "format/zones.h"

enum { ZONE_STRETCHES = (ZONE_BUCKETS + ZONE_BLOCK_BUCKETS - 1) / ZONE_BLOCK_BUCKETS };

struct zone_path {
    uint64_t salt;     /* added to a name's key, gives the key of the step from here */
    recording_ref ref; /* 0 while the recording has no room for it */
    uint32_t depth;
    struct zone_totals_block *totals; /* for zones/totals.h, like the next and the last two */
    uint64_t shortest_kept_ns; /* no shorter timing is kept singly, as an event or a slow one */
    uint64_t key;
    const char *name;
    struct zone_path *parent, *older;
    struct zone_path *alone; /* the same name outside every zone; set once a pair has come here */
    uint32_t open_pairs;     /* of that one: how many SPROF_ZONE_BEGINs await their end */
    struct zone_histogram_block *stretches[ZONE_STRETCHES];
    struct slowest slowest;
};

struct zone_step {
    uint64_t key;
    struct zone_path *to; /* NULL in an empty slot */
};

struct zone_paths {
    struct zone_step *steps; /* open addressing, at most half full */
    uint32_t step_mask, step_count, path_count;
    struct arena *arena;
    struct zone_path *newest; /* begins the list of all but the root */
    struct zone_path *root;   /* outside every zone */
};

/* Never 0. */
uint64_t zone_name_key(const char *name);

bool zone_paths_init(struct zone_paths *paths, struct arena *arena);

static inline struct zone_step *zone_step_slot(const struct zone_paths *paths, uint64_t step_key)
{
    for (uint64_t at = step_key;; at++) {
        struct zone_step *step = &paths->steps[at & paths->step_mask];
        if (__builtin_expect(step->key == step_key, 1) || !step->to)
            return step;
    }
}

/* Where entering that name leads, or NULL if the step has not been taken yet. */
static inline struct zone_path *zone_paths_find(const struct zone_paths *paths,
                                                const struct zone_path *from, uint64_t key)
{
    return zone_step_slot(paths, from->salt + key)->to;
}

/* The same, but takes the step. NULL if there are too many names, or no memory. */
struct zone_path *zone_paths_enter(struct zone_paths *paths, struct zone_path *from, uint64_t key,
                                   const char *name);

/* Writes the path into the recording unless it is there. Returns its ref. */
recording_ref zone_path_publish(struct zone_path *path);
