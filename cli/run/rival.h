/* One of the two command lines of `sprof compare`. */
#pragma once

#include "cli/run/execution.h"

struct rival {
    const char *line;
    struct plan plan;
    unsigned runs;
};

/* Returns STATUS_OK, or prints why the line cannot run and returns the status for that. */
int rival_prepare(struct rival *rival, const char *line, const struct settings *settings,
                  const struct command *command);

/* Runs it once, with no input and unheard. Returns NULL, with a message printed unless we were
 * asked to end, if that failed. */
struct profile *rival_run(struct rival *rival, bool may_fail);
