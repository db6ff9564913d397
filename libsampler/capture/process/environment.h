/* The two variables that bring a process's descendants into its recording. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Looks at the environment itself, since a shell replaces getenv with one of its own. */
const char *environment_value(char *const *environment, const char *name);

bool environment_preloads_sampler(char *const *environment);

/* Once, as the process starts: remembers "SPROF_JOIN=...", and puts both in its own environment. */
void environment_pass_on(const char *join_entry);

/* Makes the process's own environment such a child's, for system and popen. */
void environment_set_own(bool can_load_library);

/* How many bytes environment_for_child needs. Both are signal-safe. */
size_t environment_room(char *const *environment);

/* `environment`, or a copy in `room` that differs in those two variables. A child that cannot load
 * the library must not be told to, or its loader would complain on its stderr. */
char *const *environment_for_child(char *const *environment, bool can_load_library, void *room);
