/* Chooses which nodes of a tree to show, and how they hang together. Private to report/. */
#pragma once

#include "report/rows.h"

/* The call tree, or the inverted one. A parent comes before its children. */
struct tree {
    const struct view_node *nodes;
    const struct amount *totals;
    uint32_t count;
};

/* Where each of the tree's nodes ended up. */
struct placement {
    uint32_t *row_of_node; /* its own, or the one that sums it up with others */
    uint32_t *own_row;     /* its own, or NO_INDEX */
};

/* Whether a node passes the floors and --max-depth, if its parent does. */
bool tree_may_show(const struct view *view, const struct tree *tree, uint32_t node);

/* Rows with their totals. With no floor given they fit a screen: remainders join their parents'
 * lines first, then long chains lose their middles, then the lightest rows go. The caller frees the
 * rows and both of the placement's arrays. */
GArray *outline_rows(const struct view *view, const struct tree *tree, struct placement *placement);
