/* The copy of libunwind that the build puts inside this library. The loader never learns of it, so
 * it takes no name that the program may want for a libunwind or a liblzma of its own. */
#pragma once

#include <stdbool.h>

/* Makes it ready to run. Signal-safe, but not thread-safe. */
bool libunwind_image_relocate(void);

/* With the signature of dlsym. */
void *libunwind_image_symbol(void *unused, const char *name);
