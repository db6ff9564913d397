/* What the page draws over time, as web/model/samples.js reads it. */
#pragma once

#include "cli/export/json_stream.h"
#include "view/view.h"

/* Writes "span", and "events" if the view's samples have times. `thread_numbers` are those of
 * cli/page/tasks.h. Returns whether some of the events were kept without their times. */
bool page_timeline_put(json_stream *json, const struct view *view, const uint32_t *thread_numbers);

/* Writes "heap": the bytes that were live in the selected processes together, in steps. */
void page_heap_put(json_stream *json, const struct view *view);
