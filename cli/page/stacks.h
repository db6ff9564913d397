/* The stacks of one view of the page, as web/model/stacks.js reads them.
 *
 * The page's traces are the profile's, followed in a comparison by those of the later one. */
#pragma once

#include "cli/page/frames.h"

/* Writes the view as an object: its tree; the same with recursion folded as the terminal does for
 * `recursion`, if that differs; its frames; its idle traces; and its locks. This uses the sides'
 * views up: they are left folded and without their idle traces. */
void page_stacks_put(json_stream *json, const struct page_view *view, enum recursion recursion,
                     struct listings *listings);
