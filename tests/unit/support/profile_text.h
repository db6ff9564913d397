/* Ways to compare profiles in tests. The caller frees each result. */
#pragma once

#include "profile/profile.h"

/* All that a profile says, with no row numbers in it, so that equal profiles give equal text. */
char *profile_as_text(const struct profile *profile);

/* The finished file that a profile is saved as. */
GBytes *profile_as_bytes(const struct profile *profile);
