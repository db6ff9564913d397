/* Starts recording as the library is loaded, if the environment asks for that. */
#pragma once

#include "format/obstacles.h"

/* For a process that ends without running its exit handlers. Signal-safe. */
void startup_end_process(int status);

/* For good, before a seccomp filter, while the calls for that are still allowed. */
void startup_end_sampling(enum obstacle obstacle);
