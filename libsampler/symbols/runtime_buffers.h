/* What libc and the languages' runtimes allocate for themselves and never free, such as stdout's
 * buffer, is no leak of the program's. */
#pragma once

#include "profile/profile.h"

/* Empties their traces of `leaked`. Needs the symbols. */
void profile_drop_runtime_buffers(struct profile *profile);
