/* Modules' files, kept by this process while the program runs, since by the time of symbolizing
 * they may be deleted, rebuilt, or gone with their mount namespace. Thread-safe.
 *
 * This takes descriptors, so it is never for use inside the profiled program. */
#pragma once

#include "profile/profile.h"

#include <sys/types.h>

/* Keeps a MODULE_FILE, with any debug file that only the process can see, or the way to a
 * MODULE_ANONYMOUS's perf map. `pid` is a process that has it loaded, as this one numbers it; 0
 * tries only the module's own path. False if it cannot be reached that way. Repeats are cheap. */
bool kept_files_add(const struct profile_module *module, pid_t pid);

/* Sets paths, to be freed, by which this process and its children can open what was kept; or NULL.
 */
void kept_files_find(const struct profile_module *module, char **path, char **debug_path);
