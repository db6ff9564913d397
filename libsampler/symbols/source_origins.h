/* For each source path in a profile, what is known of the binaries that were built from it. */
#pragma once

#include "profile/profile.h"
#include "symbols/lookup/source_text.h"
#include "symbols/lookup/system_paths.h"

struct source_origin {
    uint64_t built_ns; /* when the oldest of them was written; UINT64_MAX if unknown */
    uint32_t provider; /* of any of them that has one */
    bool only_system;  /* all are the system's, so a relative path is not the working folder's */
    bool named_here;   /* by one that was recorded here, so the name is no stranger's choice */
};

/* Maps each path to a struct source_origin. The profile must outlive the result. */
GHashTable *source_origins_create(const struct profile *profile);

/* Reads the file that a profile names, unless it could only be a namesake of the source, or nothing
 * vouches for it: neither its origin, nor a checksum in `stored`, which the caller compares. Both
 * may be NULL. */
struct source_text *source_origin_read(const struct source_origin *origin,
                                       const struct profile_source *stored, const char *path);

bool source_is_newer_than_binary(const struct source_origin *origin,
                                 const struct source_text *text);
