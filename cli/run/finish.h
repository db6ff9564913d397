/* What follows the command's end: keeping the profile, and telling the user. */
#pragma once

#include "cli/run/rotation.h"

/* Collects the recording, keeps it and ends the execution. If it cannot be saved, the raw recording
 * stays. `rotation`, if the plan has one, must have been stopped. False if it cannot even be read.
 */
bool finish_recording(const struct plan *plan, struct execution *execution,
                      struct rotation *rotation);

/* `fd` is of the file that has held the runs so far, or -1. Returns false if the profile could not
 * be put at the output. */
bool finish_series(const struct plan *plan, struct profile *profile, int fd);
