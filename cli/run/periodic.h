/* A thread that does a job now and then, until it is stopped. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Gets the time that it was due, and returns the next, or 0 to end. Times are those of
 * g_get_monotonic_time. */
typedef gint64 periodic_job(void *context, gint64 due_us);

struct periodic {
    periodic_job *job;
    void *context;
    gint64 due_us;
    bool stopping;
    GMutex lock;
    GCond stop;
    GThread *thread;
};

/* Signals must be blocked. */
bool periodic_start(struct periodic *periodic, periodic_job *job, void *context, gint64 first_us,
                    GError **error);

/* Waits for a job that has begun. Also takes one that is all zero, or failed to start. */
void periodic_stop(struct periodic *periodic);
