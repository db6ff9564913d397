/* Different functions that have one name in one source file, or with no debug data in one module.
 */
#pragma once

#include "profile/profile.h"

GHashTable *namesakes_find(const struct profile *profile);

/* What tells the frame's function from its namesakes; 0 if it has none. */
uint64_t namesake_number(GHashTable *namesakes, const struct profile_location *location,
                         const struct profile_frame *frame);
