/* What the formats call things. Other tools print names to terminals and pages as they find them,
 * so a label is printable: UTF-8 on one line, with all else spelled as in \x1b. */
#pragma once

#include "view/view.h"

/* The caller frees each label. NULL gives "". */
char *label_text(const char *text);

/* One for each of the view's frames: its name, and at line granularity "name (file:line)". */
GStrv label_frames(const struct view *view);

/* One for each of the profile's zones. */
GStrv label_zones(const struct profile *profile);

/* The command that was profiled, or the first of several. */
char *label_profile(const struct profile *profile);

/* "name", or "name, rank 3". */
char *label_process(const struct profile *profile, uint32_t process);

/* "1,204 samples, 4.82 s of CPU". */
char *label_total(const struct view *view);

/* "running", "lock", "sleep" or "io". */
const char *state_name(enum thread_state state);
const char *mode_name(enum sample_mode mode); /* NULL if it is unknown */

/* The names of a zone and of those around it, from the outermost. The profile owns the names,
 * which are not labels. Empty for NO_INDEX. */
GPtrArray *zone_path(const struct profile *profile, uint32_t zone);
