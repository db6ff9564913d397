/* One execution of the command, and the raw recording that goes with it. */
#pragma once

#include "cli/run/program.h"
#include "format/recording_file.h"
#include "profile/profile.h"

/* What `sprof run` was asked to do, once it has been checked. */
struct plan {
    struct settings settings;
    char output[PATH_MAX];
    struct program program;
    char **arguments, **environment;
    bool is_series;        /* the command may be executed more than once */
    bool has_fellow_ranks; /* we are one of several ranks of a job */
    uint64_t rotate_ns;
    const struct view_options *view;
};

struct execution {
    struct recording_file recording;
    bool in_place;       /* the recording is at the output; else it is a scratch file */
    int fd;              /* of the recording, which the command may well move or remove */
    bool was_taken_away; /* it did; known once the recording is collected */
    pid_t child;
};

/* Creates the recording and starts the command. Returns STATUS_OK, or prints why not and returns
 * our exit status. Changes plan->output if another run is recording there. */
int execution_start(struct execution *execution, struct plan *plan);

/* These two return NULL, with a message printed, if the recording cannot be read. */
struct profile *execution_load(const struct execution *execution, bool previous_generation);
/* Once the command has ended: lets go of the recording, allows descendants a moment to end too, and
 * loads it. */
struct profile *execution_collect(struct execution *execution);

/* Whether processes were still recording when the profile was collected. */
bool is_still_recording(const struct profile *profile);

/* Never removes another run's file that has taken the recording's place. */
void execution_end(struct execution *execution, bool remove_recording);
