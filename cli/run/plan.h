/* What `sprof run` or `sprof attach` was asked to do. */
#pragma once

#include "cli/run/outside.h"
#include "cli/run/program.h"

enum engine { ENGINE_AUTO, ENGINE_SIGNAL, ENGINE_PERF };

struct plan {
    struct settings settings;
    enum engine engine; /* never ENGINE_AUTO once it is chosen */
    int event;          /* see cli/run/outside.h */
    char output[PATH_MAX];
    struct program program;
    char **arguments, **environment; /* NULL for a process that was running already */
    bool is_series;                  /* the command may be executed more than once */
    bool has_fellow_ranks;           /* we are one of several ranks of a job */
    uint64_t rotate_ns;
    const struct view_options *view;
};

/* These return STATUS_OK, or print why not and return the status for that. */

/* Refuses options that do not go together. */
int plan_check(const struct plan *plan, const struct command *command);

/* `pid` is what %p stands for. */
int plan_choose_output(struct plan *plan, int pid);

/* For plan->program. Says whatever would surprise; a command that no engine can sample is no
 * failure, but has an obstacle. */
int plan_choose_engine(struct plan *plan);
