/* The text of source lines, from disk while the file is as it was, else from the profile.
 *
 * Text is valid UTF-8 without its line ending. It may hold tabs and other control characters. */
#pragma once

#include "profile/profile.h"

/* Stores the hottest lines, with some context, and their files' checksums, in a symbolized
 * profile. What it already holds of a file that has since changed is left as it is. */
void profile_store_sources(struct profile *profile);

enum source_state {
    SOURCE_CURRENT, /* on disk, and not known to differ from what was compiled: all lines */
    SOURCE_CHANGED, /* on disk, but not as it was at the recording: the stored lines only */
    SOURCE_MISSING, /* not a readable text file, or not vouched for: the stored lines only */
    SOURCE_NEWER,   /* edited after the binary was built, so its lines may not match: flag them */
};

/* One source file. It and its text belong to the `sources` that it came from. */
struct source_file {
    const char *path;      /* as in the profile's frames */
    const char *disk_path; /* after --source-map */
    enum source_state state;
    uint32_t last_line; /* no later line has text; 0 if none has */
};

/* Reads each file once, when it is first asked for. `maps` is NULL, or a NULL-ended list of
 * "FROM=TO" folder prefixes, of which the first match wins. The profile must outlive the result. */
struct sources *sources_create(const struct profile *profile, const char *const *maps);
void sources_destroy(struct sources *sources);
typedef struct sources Sources;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_destroy)

/* Never NULL. `path` is a frame's `file` or `function_file`. */
const struct source_file *sources_file(struct sources *sources, const char *path);

/* The text of a line, counted from 1 as the compiler does, or NULL if it is not known. */
const char *source_file_line(const struct source_file *file, uint32_t line);

/* The two calls above in one, for text that is shown without a flag: NULL also if the file is
 * SOURCE_NEWER, or `path` is NULL. */
const char *sources_line(struct sources *sources, const char *path, uint32_t line);

/* For a note after the file's name, as in "has changed since the recording". NULL if current. */
const char *source_state_describe(enum source_state state);
