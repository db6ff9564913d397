/* What the stages of the pipeline share. Private to report/. */
#pragma once

#include "profile/row_index.h"
#include "view/frames.h"

struct view_internals {
    struct frames *frames;
    uint32_t *trace_of_source; /* for each of the profile's traces, the view's or NO_INDEX */
    uint64_t selected_samples; /* by thread, zone and time, before stacks were looked at */
};

/* A table of struct view_node while it grows. */
struct node_builder {
    GArray *nodes;
    /* Most nodes are only children, so the index, which misses the cache, holds just the others. */
    uint32_t *first_child, capacity;
    struct row_index index;
};

struct node_builder node_builder_start(void);

/* The child of `parent` that shows `frame`, which is added if there is none. */
uint32_t node_builder_child(struct node_builder *builder, uint32_t parent, uint32_t frame,
                            uint32_t via);

/* Hands the nodes to the view, less those with no sample. The view's traces must refer to them by
 * now, or else to its old nodes, which `new_of_old` maps to them. */
void node_builder_finish(struct node_builder *builder, struct view *view,
                         const uint32_t *new_of_old);

/* Gives the view's traces their stacks, and drops those that the stack options do not select. */
void view_build_stacks(struct view *view);
