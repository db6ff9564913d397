/* Notices code that counts as the user's but looks like someone else's, copied into the project. */
#pragma once

#include "view/view.h"

/* A line that suggests the --library-path for it, or NULL. The caller frees it. */
char *vendored_remedy(const struct view *view);
