/* The page's data on zones, as web/model/timings.js reads it. */
#pragma once

#include "cli/export/json_stream.h"
#include "view/view.h"

/* Writes "zones", "lanes", "timings" and "zoneSummaries", of the threads that the view selects.
 * `thread_numbers` are those of cli/page/tasks.h. */
void page_zones_put(json_stream *json, const struct view *view, const uint32_t *thread_numbers);
