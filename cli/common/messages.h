/* What sprof says on stderr. A message is one line that starts with "sprof: "; control characters
 * in it are made harmless here, so it may quote names and paths as they came. */
#pragma once

#include "cli/common/command.h"

G_GNUC_PRINTF(1, 2) void note(const char *format, ...);

/* These name the cause and the remedy, and return the status for the command to pass on. */
G_GNUC_PRINTF(1, 2) int fail(const char *format, ...);
int fail_with(const GError *error);
/* Also points to the --help of `command`, which may be NULL. */
G_GNUC_PRINTF(2, 3) int wrong_call(const struct command *command, const char *format, ...);
int unknown_command(const char *name);

/* If stderr is a terminal and a second passes before progress_end, a line there shows `activity`
 * (a literal, such as "Reading symbols") and the time so far. Another call changes the activity.
 * Messages may be printed meanwhile, but results only after progress_end. Until then, Ctrl-C
 * during a download of debug info ends only that. */
void progress_begin(const char *activity);
/* For work that knows its own progress: shows it at once, and in a log now and then. */
void progress_show(const char *text);
void progress_end(void);
