/* The stretches of the timeline during which any of some threads lived. */
#pragma once

#include "profile/profile.h"

/* `chosen` has an entry for each of the profile's threads. The caller frees the array. */
GArray *lifetimes_of(const struct profile *profile, const bool *chosen);

/* Whether they span at least half of this thread's life. */
bool lifetimes_accompany(const GArray *lifetimes, const struct profile_thread *thread);
