/* The selected samples and zone timings, thread by thread, for the formats that show time. */
#pragma once

#include "view/view.h"

/* A thread that has something selected. */
struct track {
    uint32_t thread;
    /* The real ids, unless another track or process has them, as can happen after an exec or across
     * machines. Readers would join those, so they get ids that no Linux process has. */
    uint32_t pid, tid;
    GArray *events; /* for track_event, in order of time */
    GArray *zones;  /* for track_zone */
};

struct timeline {
    const struct view *view;
    GPtrArray *tracks; /* of struct track, in the order of the profile's threads */
    uint64_t end_ns;
    /* Samples that the recording kept without a time. They follow the end of the runs, so that the
     * totals are those of every other view. The heap's have no times at all, and start at 0. */
    GArray *untimed;
    uint32_t last_spare_id;
};

/* Prints a note if there are samples without a time. */
struct timeline *timeline_create(const struct view *view);
void timeline_destroy(struct timeline *timeline);
typedef struct timeline Timeline;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_destroy)

/* An id that no process or thread has. */
uint32_t timeline_spare_id(struct timeline *timeline);

struct view_event track_event(const struct timeline *timeline, const struct track *track,
                              uint32_t position);
const struct profile_zone_event *track_zone(const struct timeline *timeline,
                                            const struct track *track, uint32_t position);

/* The innermost frame's node. */
static inline uint32_t node_of_event(const struct view *view, const struct view_event *event)
{
    return VIEW_AT(view, trace, event->trace)->node;
}
