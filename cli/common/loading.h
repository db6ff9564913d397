/* Turns a command's FILE arguments into one symbolized profile. */
#pragma once

#include "profile/profile.h"
#include "view/options.h"

enum load_flags {
    LOAD_TIMELINE = 1,   /* keep single events; they cost memory for each sample */
    LOAD_SOURCES = 2,    /* store the hot source lines, for a profile that will be saved */
    LOAD_NO_SYMBOLS = 4, /* for what shows no frames */
};

/* Merges `count` files, or reads DEFAULT_OUTPUT if there are none, showing progress on a terminal.
 * Returns NULL, with a message printed, on failure. The caller destroys the profile. */
struct profile *load_profiles(char *const *paths, int count, unsigned flags);

/* The same for a view: with the timeline if that needs it, and refused if it lacks the measure. */
struct profile *load_for_view(char *const *paths, int count, unsigned flags,
                              const struct view_options *options);

/* Names each file that had lost its end or some of its samples. load_profiles calls this. */
void note_flaws_of_files(const struct profile *profile);

/* Says so if a pattern such as prof.* has caught an earlier run's FILE.old, or a file twice. */
void note_stray_files(char *const *paths, int count);

/* The second half of that, for a profile that came another way. */
void symbolize_with_progress(struct profile *profile, unsigned flags);
