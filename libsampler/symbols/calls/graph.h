/* The tail calls that may lie between a call and the frame that was seen below it.
 *
 * A call site names its target. If another function was seen instead, the target must have jumped
 * there, perhaps through others. A function counts only if every path that may fit passes through
 * it, and a jump only if it is the one by which that function can have left. A jump through a
 * pointer, or to a function without DWARF, may lead anywhere. */
#pragma once

#include "symbols/worker/answer.h"

/* A place that a worker described. `answer` is NULL for none. */
struct found {
    const struct answer *answer;
    const struct found_place *place;
};

struct chain_link {
    struct found at;               /* the jump, or the function's entry if that is in doubt */
    const struct found_place *via; /* the call or jump that led straight here, or NULL */
};

/* The profile and the answers must outlive it. */
struct call_graph *call_graph_create(const struct profile *profile);
void call_graph_destroy(struct call_graph *graph);

void call_graph_add(struct call_graph *graph, const struct answer *answer);

/* Appends the functions that are certain to `chain`, an array of struct chain_link, and returns the
 * call or jump that led straight to the callee, or NULL. A system library's debug data takes long
 * to unpack, so it is wanted only for a call that `is_hot`. */
const struct found_place *call_graph_chain(struct call_graph *graph, struct found caller,
                                           struct found callee, bool is_hot, GArray *chain);

/* The exported names that chains so far would have liked to follow into a module: NULL, or a
 * NULL-ended list for g_free. Each is given once, and is unknown unless an answer then has it. */
const char **call_graph_take_wanted(struct call_graph *graph, uint32_t module);
