/* What limits a profile, and what to do about it. */
#pragma once

#include "view/view.h"

/* One line each, not yet safe for a terminal. For an empty view the first says why it is empty.
 * The caller frees the array, which frees its strings. */
GPtrArray *remedies_of(const struct view *view);
