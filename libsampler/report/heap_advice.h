/* What a profile of the heap is missing, and why. */
#pragma once

#include "profile/summary.h"

/* Adds sentences, for g_free. */
void advise_on_heap(GPtrArray *remedies, const struct profile *profile,
                    const struct profile_summary *summary);
