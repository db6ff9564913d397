/* One execution of the command, and the raw recording that goes with it. */
#pragma once

#include "cli/run/plan.h"
#include "profile/load_options.h"

#include <sys/types.h>

struct execution {
    struct recording_file recording;
    int fd;                /* of the live file */
    char name[PATH_MAX];   /* of the stub: the output, or in a series a name beside it */
    int stub_fd;           /* the command may well move, empty or remove the stub */
    ino_t earlier_profile; /* that made way for the stub, or 0 */
    pid_t child;
    struct perf_engine *engine; /* while it records; else NULL */
};

/* Creates the recording and starts the command. Returns STATUS_OK, or prints why not and returns
 * our exit status. Changes plan->output if another run is recording there. */
int execution_start(struct execution *execution, struct plan *plan);

/* Creates the recording for a process that is running, or prints why not. Takes `engine`. */
bool execution_attach(struct execution *execution, struct plan *plan, struct perf_engine *engine);

/* Ends the perf engine's work, if it has any. execution_collect does this too. */
void execution_stop_engine(struct execution *execution);

/* Ends an execution that has recorded nothing, and gives the earlier profile its name back. */
void execution_undo(struct execution *execution);

/* Stands in for the command until it has ended, stores how it did, and returns its wait status. */
int execution_wait(struct execution *execution);

struct profile *execution_read(const struct execution *execution,
                               const struct load_options *options, GError **error);

/* These two return NULL, with a message printed, if the recording cannot be read. */
struct profile *execution_load(const struct execution *execution, bool previous_generation);
/* Once the command has ended: lets go of the recording, allows descendants a moment to end too, and
 * loads it. */
struct profile *execution_collect(struct execution *execution);

/* Whether processes were still recording when the profile was collected. */
bool is_still_recording(const struct profile *profile);

/* Gives the recording its name back if the command has taken the stub away. Returns whether it can
 * be read by that name. */
bool execution_keep_name(struct execution *execution);

/* A recording that is kept is settled, or left to the processes that still write to it. Never
 * removes another run's file that has taken the stub's place. */
void execution_end(struct execution *execution, bool remove_recording);
