/* The two variables that bring a process's descendants into its recording. Signal-safe. */
#pragma once

#include "format/obstacles.h"

#include <stddef.h>

/* Looks at the environment itself, since a shell replaces getenv with one of its own. */
const char *environment_value(char *const *environment, const char *name);

bool environment_preloads_sampler(char *const *environment);

/* Once, as the process starts: remembers `join`, the value of SPROF_JOIN, and puts both variables
 * in its own environment. Not signal-safe. */
void environment_pass_on(const char *join);
bool environment_is_passed_on(void);

/* Whether this process's limits are so low that the library might break them. */
bool limits_are_low(void);

/* What would keep any program from joining, if this process started it with that environment. */
enum obstacle environment_obstacle(char *const *environment);

/* A child that cannot load the library must not be told to `preload` it, or its loader would
 * complain. The first gives the bytes that the second needs for a copy which differs in those two
 * variables, or 0 if `environment` is right as it is. */
size_t environment_room(char *const *environment, bool preload);
char **environment_for_child(char *const *environment, bool preload, void *room);

/* Makes the process's own environment such a child's, for good. */
void environment_set_own(bool preload);
