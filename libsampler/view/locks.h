/* Contended locks in wall mode: who waited for each, and what its holders did meanwhile. */
#pragma once

#include "view/view.h"

/* One lock. The same lock of several runs or processes counts as one, and so do many slight ones
 * that the same line waits for, such as one for each bucket of a table. */
struct contended_lock {
    uint32_t process; /* in the profile; this and the address are those of the heaviest */
    uint64_t address;
    bool is_rwlock;
    uint32_t count, threads; /* of locks, and of threads that waited */
    struct amount waited;
    /* Of struct view_trace. The holders share out the time waited, if any was sampled. */
    GArray *waiters, *holders;
};

struct contention {
    const struct view *waiting; /* the view that was given, which selects the waits */
    const struct view *holding; /* one that selects every sample */
    GArray *locks;              /* of struct contended_lock, heaviest first */
    struct amount waited;
    struct view *unfiltered; /* private, as are its options */
    struct view_options *unfiltered_options;
};

/* It lasts as long as the view's nodes stay as they are. */
struct contention *contention_create(const struct view *view);
void contention_destroy(struct contention *contention);
typedef struct contention contention;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(contention, contention_destroy)

/* A copy of a view with other traces, good for sums and rows. It owns nothing. */
struct view view_with_traces(const struct view *view, GArray *traces);
