/* The source text in the page: the sampled lines, and enough around them to read them by. The rest
 * of a file stays out, since pages get passed around. */
#pragma once

#include "cli/export/json_stream.h"
#include "cli/page/survivors.h"

struct listings *listings_create(void);
void listings_destroy(struct listings *listings);
typedef struct listings Listings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listings, listings_destroy)

/* Asks for a frame's line, and returns its file's number, or NO_INDEX if it has none. `side` is a
 * literal: "before", "after" or "". The view's profile must outlive the listings. */
uint32_t listings_add(struct listings *listings, const struct view *view,
                      const struct view_frame *frame, const char *side);

/* The same for the start of a function of the later side that has no samples there. */
uint32_t listings_add_survivor(struct listings *listings, const struct view *view,
                               const struct survivor *survivor);

void listings_put(json_stream *json, const char *key, const struct listings *listings);
