/* The page's data, as one JSON object. web/model/data.js describes it.
 *
 * Each call takes what the options give, and makes the other view, of the user's code or of
 * everything, itself. Both use up the views that they are given. */
#pragma once

#include "cli/diff/comparison.h"
#include "cli/export/json_stream.h"

/* The options that the page's views are made with. The page can fold recursion and merge a
 * function's lines by itself, so asking for those only decides how it starts. */
struct view_options page_view_options(const struct view_options *given);

void page_data_of_profile(json_stream *json, struct view *first, const struct view_options *given);

void page_data_of_comparison(json_stream *json, const struct comparison *first,
                             const struct view_options *given);
