/* Which threads, zones and stretches of time the view options select. */
#pragma once

#include "profile/profile.h"
#include "view/options.h"

/* By --thread, which matches a name or is a whole thread id, and --pid. */
bool selects_thread(const struct view_options *options, const struct profile *profile,
                    uint32_t thread);

/* By --zone, which matches the zone or one that encloses it. `zone` may be NO_INDEX. */
bool selects_zone(const struct view_options *options, const struct profile *profile, uint32_t zone);

/* The same two, as a flag for each of the profile's threads or zones. The caller frees it. */
bool *selected_threads(const struct view_options *options, const struct profile *profile);
bool *selected_zones(const struct view_options *options, const struct profile *profile);

/* The indexes (uint32_t) of the selected zone events, which need only touch --time. The caller
 * frees the array. */
GArray *selected_zone_events(const struct view_options *options, const struct profile *profile);

/* Cuts an event down to --time. False if nothing is left of it. */
bool clip_event(const struct view_options *options, const struct profile *profile,
                struct profile_event *event);
