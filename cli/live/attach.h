/* Finding the recording of a process that is running, or making one from outside. */
#pragma once

#include "cli/run/outside.h"

typedef struct attachment {
    int pid;
    int fd;                          /* holds no lock, so looking does not keep a recording live */
    struct recording_header *header; /* shared */
    size_t mapped_size;              /* of another's recording, only the header */
    struct perf_engine *engine;      /* or NULL; with one, `fd` is the process's own */
} attachment;

/* Maps the recording that the process named by `pid_text` writes to or, if that is `sprof run`,
 * looks after. If it has none, and `request` is not NULL, samples it into one in memory. Returns
 * STATUS_OK, or prints why not and returns the status for that. */
int attach(attachment *attachment, const struct command *command, const char *pid_text,
           const struct perf_request *request);

bool attachment_is_live(const attachment *attachment);

/* The samples of the last `last_ns`, or with 0 all of them, not yet symbolized. */
struct profile *attachment_load(const attachment *attachment, uint64_t last_ns, bool timeline,
                                GError **error);

/* Why no samples are being taken now, in a word or two; NULL if they are. */
const char *attachment_idleness(const attachment *attachment);

void detach(attachment *attachment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(attachment, detach)
