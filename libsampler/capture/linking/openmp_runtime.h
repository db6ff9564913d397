/* Which OpenMP runtime a caller would have reached without our wrapper. A process may have several,
 * each private to the library that brought it, as Python's packages do. Not signal-safe. */
#pragma once

#include "capture/linking/binding.h"

/* `caller` is an address in the calling object. */
void *openmp_function_for(const struct real_function *function, void *caller);
