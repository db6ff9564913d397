/* A depth-first walk over a view's nodes that needs no stack, however deep the tree is.
 *
 *     g_auto(view_walk) walk = view_walk_start(view);
 *     while (view_walk_next(&walk))
 *         walk.entering ? open(walk.node) : close(walk.node);
 */
#pragma once

#include "view/view.h"

typedef struct view_walk {
    uint32_t node;
    bool entering; /* each node is entered, and left again after its children */
    const struct view *view;
    uint32_t *order, entered; /* the nodes as they are entered, and how many have been */
} view_walk;

view_walk view_walk_start(const struct view *view);
bool view_walk_next(view_walk *walk);
void view_walk_end(view_walk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(view_walk, view_walk_end)
