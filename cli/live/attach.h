/* Finding the recording of a process that is running. */
#pragma once

#include "cli/command.h"
#include "format/recording.h"

typedef struct attachment {
    int pid;
    int fd;                          /* holds no lock, so looking does not keep a recording live */
    struct recording_header *header; /* shared; mapped for the header's page only */
} attachment;

/* Maps the recording that the process named by `pid_text` writes to or, if that is `sprof run`,
 * looks after. Returns STATUS_OK, or prints why not and returns the status for that. */
int attach(attachment *attachment, const struct command *command, const char *pid_text);

/* The samples of the last `last_ns`, or with 0 all of them, not yet symbolized. */
struct profile *attachment_load(const attachment *attachment, uint64_t last_ns, bool timeline,
                                GError **error);

/* Why no samples are being taken now, in a word or two; NULL if they are. */
const char *attachment_idleness(const attachment *attachment);

void detach(attachment *attachment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(attachment, detach)
