/* What can be known of a command before it is started. */
#pragma once

#include "format/obstacles.h"

#include <glib.h>
#include <stdbool.h>

struct program {
    char *path;     /* as execvp would find it */
    char *obstacle; /* why the signal engine cannot sample it and what to do; NULL if it can */
    const char *reason_for_perf; /* the obstacle in a phrase, if it is none to the perf engine */
    bool no_preload;             /* the sampler must not even be offered to it */
    enum obstacle cause;         /* if it turns out to run unsampled */
};

/* Returns STATUS_OK, or prints why the command cannot run and returns the status for that. */
int program_find(struct program *program, const char *name);

/* The same message and status, for an exec that failed with the errno value `cause`. */
int program_cannot_run(const char *name, int cause);
