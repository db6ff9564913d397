/* Adds stacks to the recording's prefix tree. Lock-free; signal-safe with all signals blocked. */
#pragma once

#include "capture/handler/blocks.h"
#include "capture/handler/walk.h"

struct stack {
    recording_ref node; /* the innermost frame that is in the tree, or 0 */
    bool whole;         /* false if the recording had no room for the rest */
    uint8_t end;        /* enum walk_end */
};

/* New nodes go through `nodes`, an appender of the thread `owner`. */
struct stack stack_tree_add(struct appender *nodes, const struct walk *walk, recording_ref owner);

/* Gives back the memory that finds nodes, which a new generation has no use for. Safe at any time.
 */
void stack_tree_release_index(void);
