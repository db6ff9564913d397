/* What follows the command's end: keeping the profile, and telling the user. */
#pragma once

#include "cli/run/rotation.h"

/* These two take what execution_collect gave, and end the execution. If they cannot save, the raw
 * recording stays. */
void finish_execution(const struct plan *plan, struct execution *execution,
                      struct profile *profile);
void finish_rotation(const struct plan *plan, struct execution *execution, struct profile *profile,
                     struct rotation *rotation);

/* `fd` is of the file that has held the runs so far, or -1. Returns false if the profile could not
 * be put at the output. */
bool finish_series(const struct plan *plan, struct profile *profile, int fd);
