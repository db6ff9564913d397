/* For sorting numbers, whose difference may not fit the int that a comparison returns. */
#pragma once

#define ASCENDING(a, b) (((a) > (b)) - ((a) < (b)))
#define DESCENDING(a, b) ASCENDING(b, a)
