/* Reaches a module's file through a process that has it loaded. */
#pragma once

#include "profile/profile.h"

#include <sys/types.h>

/* A path, to be freed, at which the file that ran can be opened now: its own, or one under
 * /proc/PID. NULL if there is none. `pid` may be 0, for no process. */
char *module_file_find(const struct profile_module *module, pid_t pid);
