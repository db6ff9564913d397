/* Spreads independent jobs over the cores, inside a worker. */
#pragma once

#include <stddef.h>

enum { MOST_THREADS = 8 };

/* How many threads or workers are worth starting: at most MOST_THREADS. */
unsigned usable_cores(void);

/* Calls `work` once for each job below `count`, starting them in order, and returns when all are
 * done. `thread` is below MOST_THREADS, and no two calls with the same one overlap. */
void run_in_parallel(size_t count, void (*work)(size_t job, unsigned thread, void *data),
                     void *data);
