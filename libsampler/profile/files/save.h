/* Writing a finished profile: whole or not at all, and private to its owner. It holds what the
 * profile holds, so load the timeline and symbolize first. Failures are in PROFILE_ERROR. */
#pragma once

#include "profile/profile.h"

/* Saves under the rules of output_publish: a profile at `path` becomes `path`.old, and anything
 * else there is refused. Returns where it went, for g_free, or NULL. That is `path` unless another
 * run still records there. */
char *profile_save(const struct profile *profile, const char *path, GError **error);

/* The same, but if `path` is still the file open at `fd`, an unfinished form of this profile, takes
 * its place and leaves `path`.old alone. */
char *profile_save_over(const struct profile *profile, const char *path, int fd, GError **error);

/* Saves it inside the stub at `fd`, for the case that recording `id` is lost. If that fails, the
 * checkpoint before it stays. */
void profile_save_checkpoint(const struct profile *profile, int fd, uint64_t id);
