/* Wall mode: threads that wait for work would drown the time that matters. */
#pragma once

#include "view/view.h"

/* One or more threads that spend most of their time in one wait. */
struct idle_pool {
    uint32_t frame, callee; /* in the view: the line that waits, and what it calls or NO_INDEX */
    uint32_t threads;
    enum thread_state state;
    struct amount amount;
};

/* Takes those waits out of the view and its total, and returns them as struct idle_pool, heaviest
 * first. Takes nothing with --idle, or if the options pick or list threads or functions. Waits for
 * a mutex or at a barrier are never idle, nor are those that the other threads only wait for. The
 * caller frees the array. */
GArray *view_set_idle_aside(struct view *view);
