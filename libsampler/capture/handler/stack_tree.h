/* Adds stacks to the recording's prefix tree. Lock-free; signal-safe with all signals blocked. */
#pragma once

#include "capture/handler/blocks.h"
#include "capture/handler/walk.h"

/* One thread's place in the tree. All zero is a new one. */
struct tree_writer {
    struct appender nodes;
    uint32_t generation, known_count;
    struct frame known[STACK_MAX_FRAMES + 1]; /* its last stack, from the outermost frame */
};

struct stack {
    recording_ref node; /* the innermost frame that is in the tree, or 0 */
    bool whole;         /* false if the recording had no room for the rest */
    uint8_t end;        /* enum walk_end */
};

struct stack stack_tree_add(struct tree_writer *writer, const struct walk *walk,
                            recording_ref owner);

/* Forgets every node, for a new or emptied recording, and frees the index. A thread that adds
 * meanwhile merely repeats a node. */
void stack_tree_reset(void);
