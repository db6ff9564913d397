/* What the names of the kernel's functions say. */
#pragma once

#include <stdbool.h>

/* Whether a function only leads from the kernel's entry to the part that does the work. */
bool kernel_name_dispatches(const char *name);
