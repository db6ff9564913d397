/* Adds stacks to the recording's prefix tree. */
#pragma once

#include "arch/cpu.h"
#include "record/tasks.h"
#include "unwind/unwind.h"

struct stack {
    recording_ref node; /* the innermost frame that is in the tree, or 0 */
    bool whole;         /* false if the recording had no room for the rest */
    uint8_t end;        /* enum walk_end */
};

enum { NODE_BUCKETS = 1 << 15, NODE_WAYS = 4 };

/* Finds a node by a 64-bit hash of its whole path from the root, so that a stack costs one look for
 * each of its new frames, however deep it is. A miss merely repeats a node. All zero is empty. */
struct node_index {
    struct node_entry {
        uint64_t path;
        uint64_t check; /* half of the hash above the ref, to expose what two writers have mixed */
    } buckets[NODE_BUCKETS][NODE_WAYS];
} __attribute__((aligned(LARGEST_PAGE_BYTES)));

/* `frames` run from the innermost, and are at most UNWIND_MAX_FRAMES. A frame's module is 0 if the
 * recording had no room for it. */
struct stack stack_tree_add(struct thread_writer *thread, const struct frame *frames,
                            uint32_t count, enum walk_end end);

/* Gives back the index's memory, which a new generation has no use for. Safe at any time. */
void stack_tree_release_index(const struct writer *writer);
