/* Merges any number of profiles into one file, in memory that only their distinct stacks bound:
 * what belongs to a run waits on disk, compressed, until the shared tables are written before it.
 * The file appears as with profile_save, or not at all. Failures are in PROFILE_ERROR. */
#pragma once

#include "profile/profile.h"

struct merged_file *merged_file_create(const char *path, GError **error);
void merged_file_destroy(struct merged_file *file);
typedef struct merged_file MergedFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MergedFile, merged_file_destroy)

/* `profile` comes from profile_load, with its timeline. */
bool merged_file_add(struct merged_file *file, const struct profile *profile, GError **error);

/* After the last one is added: all the stacks with their summed samples, as if of one thread, for
 * the caller to symbolize and store the sources in. It belongs to `file`. */
struct profile *merged_file_stacks(struct merged_file *file);

/* Returns where the file went, for g_free, or NULL. */
char *merged_file_finish(struct merged_file *file, GError **error);
