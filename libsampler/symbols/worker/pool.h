/* Runs each lookup in a forked process of its own, a few at once. The caller has no threads.
 *
 * libdwarf trusts its input too far to run in a process that matters. A worker that crashes or
 * passes its limits (limits.h) is followed by one that leaves the module's DWARF alone. */
#pragma once

#include "symbols/worker/module.h"

struct lookup_job {
    struct lookup_request request;
    GBytes *answer; /* whole (answer.h), and the caller's to free; NULL if no worker gave one */
    int error;      /* if so, the errno of failing to start one, or 0 */
};

void pool_run(struct lookup_job *jobs, size_t count);

/* Moves all of `size` bytes, or fails. */
bool write_all(int fd, const void *data, size_t size);
