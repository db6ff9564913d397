/* Starts recording as the library is loaded, if the environment asks for that. */
#pragma once

#include <stdbool.h>

/* For a process that ends without running its exit handlers. Signal-safe. */
void startup_end_process(void);

/* Ends sampling for good, while the calls for that are still allowed. False in a vfork child, which
 * must leave its parent's memory as it is. */
bool startup_enter_sandbox(void);
