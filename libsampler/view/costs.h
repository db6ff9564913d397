/* Sums over a view, each in time linear in its nodes. The caller frees the arrays. */
#pragma once

#include "view/view.h"

struct cost {
    struct amount total;  /* here or below; a sample counts once however deep it recurses */
    struct amount self;   /* in this very code */
    struct amount folded; /* in frames that were folded into it */
};

/* One for each node. */
struct cost *costs_of_nodes(const struct view *view);
struct amount *totals_of_nodes(const struct view *view);

/* One for each of `key_count` keys. `key_of_frame` has an entry for each of the view's frames,
 * NO_INDEX for those to leave out. NULL makes each frame its own key. */
struct cost *costs_by_key(const struct view *view, const uint32_t *key_of_frame,
                          uint32_t key_count);

/* The same in two steps, for keys that depend on more than the frame. */
uint32_t *keys_of_nodes(const struct view *view, const uint32_t *key_of_frame);
struct cost *costs_by_node_key(const struct view *view, const uint32_t *key_of_node,
                               uint32_t key_count);

static inline struct amount cost_own(const struct cost *cost)
{
    struct amount own = cost->self;
    amount_add(&own, cost->folded);
    return own;
}
