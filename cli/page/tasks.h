/* The page's threads and processes: those that the options select and that have anything to show,
 * in any measure. */
#pragma once

#include "cli/export/json_stream.h"
#include "view/view.h"

/* Writes "threads" and "processes". Returns the page's number for each of the profile's threads, or
 * NO_INDEX; the caller frees it. */
uint32_t *page_tasks_put(json_stream *json, const struct view *view);
