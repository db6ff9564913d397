/* --rotate: a thread that drains the recording into finished, numbered files. */
#pragma once

#include "cli/run/execution.h"
#include "cli/run/periodic.h"

struct rotation {
    const struct plan *plan;
    const struct execution *execution;
    unsigned next_number, files_written;
    bool owes_file; /* the generation that ended last is not saved yet */
    struct periodic turns;
};

void rotation_start(struct rotation *rotation, const struct plan *plan,
                    const struct execution *execution);

/* Waits for the file that is being written, and tries once more for one that is owed. */
void rotation_stop(struct rotation *rotation);

/* Symbolizes a profile and writes it as the next file. Prints a message if that fails. */
bool rotation_save(struct rotation *rotation, struct profile *profile);
