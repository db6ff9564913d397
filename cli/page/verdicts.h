/* The verdicts on the branches of a comparison's call tree, and of its inversion.
 *
 * A branch is known by a hash of the page's functions on the way to it, which web/model/branches.js
 * works out too. */
#pragma once

#include "cli/diff/comparison.h"
#include "cli/export/json_stream.h"

/* "faster", "slower", "noise", or "unsure" for what may be drift; whatever the measure. */
const char *page_verdict(const struct change *change);

struct verdicts *verdicts_create(const struct comparison *comparison);
void verdicts_destroy(struct verdicts *verdicts);
typedef struct verdicts Verdicts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdicts, verdicts_destroy)

/* The page's nodes, in depth-first order; the first is number 1. */
void verdicts_add_node(struct verdicts *verdicts, uint32_t depth, uint32_t function, bool folded);

/* A trace of one side's view, which ends at the page's `node`. */
void verdicts_add_trace(struct verdicts *verdicts, enum side side, uint32_t trace, uint32_t node);

/* Writes "changed" and "changedInverted": of each branch that is not within noise, twice its hash,
 * plus one if it is unsure. */
void verdicts_put(json_stream *json, const struct verdicts *verdicts);
