/* The page's data on threads, time and zones, as web/model/samples.js reads it. */
#pragma once

#include "cli/export/json_stream.h"
#include "cli/export/timeline.h"

/* Writes "timeline". The page's threads are the timeline's tracks. */
void page_timeline_put(json_stream *json, const struct timeline *timeline);

/* Writes "zoneSummaries", over the threads that the view selects. */
void page_zone_summaries_put(json_stream *json, const struct view *view);
