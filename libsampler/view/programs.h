/* What the frames of a profile say about its main programs. */
#pragma once

#include "view/ownership.h"

bool is_main(const char *function);

/* Sets `in_project` for each module. A project is where its main function is, or else its program.
 * Libraries go by the first one's. */
void locate_projects(const struct profile *profile, struct ownership *owners);

/* For each module, whether it is a static program that has lines: whatever has none there is the C
 * library's. The caller frees it. */
bool *find_static_programs(const struct profile *profile);
