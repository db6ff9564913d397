#include "view/walk.h"

/* Following links from node to node would wait for each cache miss in turn. These two passes know
 * their addresses beforehand, so in a large tree the misses overlap. */
view_walk view_walk_start(const struct view *view)
{
    uint32_t count = VIEW_COUNT(view, node);
    view_walk walk = {.node = NO_INDEX, .view = view, .order = g_new(uint32_t, count)};
    /* First the number of a node's descendants; once it is placed, where its next child goes. */
    g_autofree uint32_t *below = g_new0(uint32_t, count);
    for (uint32_t node = count; node-- > 0;)
        if (VIEW_AT(view, node, node)->parent != NO_INDEX)
            below[VIEW_AT(view, node, node)->parent] += below[node] + 1;
    for (uint32_t node = 0, next_root = 0; node < count; node++) {
        uint32_t parent = VIEW_AT(view, node, node)->parent;
        uint32_t *next = parent == NO_INDEX ? &next_root : &below[parent], place = *next;
        walk.order[place] = node;
        *next += below[node] + 1;
        below[node] = place + 1;
    }
    return walk;
}

bool view_walk_next(view_walk *walk)
{
    const struct view *view = walk->view;
    uint32_t left = VIEW_COUNT(view, node) - walk->entered;
    uint32_t open = walk->entering || walk->node == NO_INDEX
                        ? walk->node
                        : VIEW_AT(view, node, walk->node)->parent;
    if (left > LOOK_AHEAD)
        __builtin_prefetch(VIEW_AT(view, node, walk->order[walk->entered + LOOK_AHEAD]));
    walk->entering = left && VIEW_AT(view, node, walk->order[walk->entered])->parent == open;
    walk->node = walk->entering ? walk->order[walk->entered++] : open;
    return walk->node != NO_INDEX;
}

void view_walk_end(view_walk *walk)
{
    g_free(walk->order);
}
