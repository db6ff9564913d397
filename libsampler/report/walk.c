#include "report/walk.h"

view_walk view_walk_start(const struct view *view)
{
    uint32_t count = VIEW_COUNT(view, node);
    view_walk walk = {
        .node = NO_INDEX,
        .view = view,
        .first_root = NO_INDEX,
        .first_child = index_array_new(count),
        .next_sibling = g_new(uint32_t, count),
    };
    for (uint32_t node = count; node-- > 0;) {
        uint32_t parent = VIEW_AT(view, node, node)->parent;
        uint32_t *first = parent == NO_INDEX ? &walk.first_root : &walk.first_child[parent];
        walk.next_sibling[node] = *first;
        *first = node;
    }
    return walk;
}

bool view_walk_next(view_walk *walk)
{
    uint32_t next = walk->node == NO_INDEX ? walk->first_root
                    : walk->entering       ? walk->first_child[walk->node]
                                           : walk->next_sibling[walk->node];
    if (next != NO_INDEX) {
        walk->node = next;
        walk->entering = true;
    } else if (walk->entering) {
        walk->entering = false;
    } else if (walk->node != NO_INDEX) {
        walk->node = VIEW_AT(walk->view, node, walk->node)->parent;
    }
    return walk->node != NO_INDEX;
}

void view_walk_end(view_walk *walk)
{
    g_free(walk->first_child);
    g_free(walk->next_sibling);
}
