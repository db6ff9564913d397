/* Puts into a profile's stacks what only the call sites tell: the frames that tail calls took away,
 * and which of the functions that share a body was meant. */
#pragma once

#include "symbols/calls/graph.h"
#include "symbols/calls/seen_calls.h"

/* `found` has what the workers said of each location. Adds each pair's wishes to the graph. */
void calls_try(struct call_graph *graph, const struct seen_calls *calls, const struct found *found);

/* Renumbers the nodes, if anything changes. The traces keep their order. */
void calls_restore(struct profile *profile, struct call_graph *graph,
                   const struct seen_calls *calls, const struct found *found);
