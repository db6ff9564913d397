/* The contended locks of one view of the page, as `sprof report --locks` gives them. */
#pragma once

#include "cli/page/listings.h"

/* Writes "locks", and adds their lines to `listings`. */
void page_locks_put(json_stream *json, const struct view *view, struct listings *listings);
