/* What a profile of the heap is missing, and why. */
#pragma once

#include "profile/summary.h"

/* The name of one, or NULL. */
const char *program_with_unseen_allocator(const struct profile *profile);

/* Adds sentences, for g_free. */
void advise_on_heap(GPtrArray *remedies, const struct profile *profile,
                    const struct profile_summary *summary);

/* The CPU time that was sampled in sprof's own code, in runs that record the heap. */
uint64_t time_recording_heap_ns(const struct profile *profile);
