/* One HTML file that shows a profile, or the difference between two, and needs no network.
 *
 * Both calls write the page to `path` as cli/common/destination.h does, and then open it if there
 * is a browser and `open` is set, or else say where it is. They print their own messages and return
 * the command's status. The profiles must be symbolized. */
#pragma once

#include "profile/profile.h"
#include "view/options.h"

/* The profile should hold its timeline. */
int page_show_profile(const struct profile *profile, const struct view_options *options,
                      const char *path, bool open);

int page_show_comparison(const struct profile *before, const struct profile *after,
                         const struct view_options *options, const char *path, bool open);
