/* A result that goes to a file appears whole or not at all, and is private to its owner. Profiles
 * themselves have stricter rules, in format/output_path.h. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct destination {
    FILE *stream; /* write here; errors are noticed by destination_commit */
    char *path, *target, *draft;
};

/* NULL and "-" mean stdout. A device or a pipe is written in place. Never replaces a profile. */
struct destination *destination_open(const char *path, GError **error);

/* Puts what was written in its place. */
bool destination_commit(struct destination *destination, GError **error);

/* Removes what was not committed. */
void destination_destroy(struct destination *destination);

typedef struct destination Destination;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_destroy)
