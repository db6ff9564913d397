/* A profile's file that gains each run as it ends, so that a sudden death loses none. It has no
 * symbols and no end, so it reads as one that was cut short, until a whole one is saved over it.
 * Meanwhile other runs take it for a live recording. Failures are in PROFILE_ERROR. */
#pragma once

#include "profile/profile.h"

#include <limits.h>

struct growing_file *growing_file_create(void);
/* The file stays. */
void growing_file_destroy(struct growing_file *file);
typedef struct growing_file GrowingFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GrowingFile, growing_file_destroy)

/* Makes the file at `path` hold `all`, whose part that is new since the last call is `latest`. It
 * first appears under the rules of output_publish, which may change `path`. */
bool growing_file_update(struct growing_file *file, char path[PATH_MAX], const struct profile *all,
                         const struct profile *latest, GError **error);

/* For profile_save_over. -1 until there is a file. */
int growing_file_descriptor(const struct growing_file *file);
