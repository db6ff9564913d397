/* Debug files from debuginfod servers. Workers download; one page that they share with the process
 * that asked holds their common time limit, their progress, and a request to stop. */
#pragma once

#include "symbols/lookup/lookup.h"

/* Whether there is a server to ask. */
bool downloads_are_on(void);

/* Comes before workers are started. Returns the page's descriptor, for downloads_join; or -1. */
int downloads_prepare(void);
void downloads_join(int fd);

/* In a worker: the path in the client's cache, for g_free, or NULL. `name` is for a note. */
char *download_debug_file(const char *build_id, const char *name, struct lookup *lookup);

struct download_progress {
    bool active;
    uint64_t received, expected; /* bytes, of all downloads so far; `expected` may be too low */
};
struct download_progress downloads_progress(void);

/* Ends the downloads under way, and starts no more. False if there are none, or they were ended
 * already. Signal-safe. */
bool downloads_cancel(void);
