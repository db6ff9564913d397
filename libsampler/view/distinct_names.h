/* Gives back to short names just enough to tell them apart: sum<float> beside sum<double>. */
#pragma once

#include "view/view.h"

/* Maps those of `frames` (uint32_t, the view's) whose names need more to the longer names. The
 * caller owns the table. */
GHashTable *distinct_names(const struct view *view, const GArray *frames);

/* The same for whole names that shorten alike. Returns `count` names, for g_strfreev. */
char **names_told_apart(const char *const *functions, size_t count);
