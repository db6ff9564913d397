/* A profile's file while it is being written, under a name of its own. Private to profile/. */
#pragma once

#include "profile/profile.h"

#include <limits.h>
#include <stdio.h>

/* Start it as {0}. Clearing it removes what was not published. */
typedef struct draft {
    FILE *stream; /* for writing and reading */
    char name[PATH_MAX], path[PATH_MAX];
} draft;

bool draft_open(draft *draft, const char *path, GError **error);
void draft_clear(draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(draft, draft_clear)

/* Makes it a scratch file, which leaves nothing behind however the process ends. */
void draft_unlink(draft *draft);

/* Sets the error for a write that failed with this errno value, and returns false. */
bool draft_failed(const draft *draft, int code, GError **error);

/* Moves it to its path, over the file that is open at `replaced_fd` if that is there, and else by
 * the rules of output_publish. Returns where it went, for g_free, or NULL. */
char *draft_publish(draft *draft, int replaced_fd, GError **error);
