/* Source paths as short as they can be while each still names one file. */
#pragma once

#include "profile/profile.h"

/* Maps each of the profile's interned source paths to a suffix of itself: the path from the working
 * folder, else the shortest that no other path ends with. The caller owns the table. */
GHashTable *short_paths_create(const struct profile *profile);

/* What follows `folder` in `path`, or NULL if that is not inside it. */
const char *path_within(const char *path, const char *folder);

/* A pointer into `path`. */
const char *path_basename(const char *path);
