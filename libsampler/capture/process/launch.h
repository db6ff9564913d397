/* What this process does before it starts a program: it sees whether that can be sampled, and notes
 * it in the recording, which names it if it never joins. Signal-safe. */
#pragma once

#include "format/recording.h"

#include <stddef.h>

struct launch {
    int folder; /* as for execveat */
    const char *path;
    bool searches_path;
    bool is_spawn; /* so its pid is not known yet */
    char *const *arguments, *const *environment;

    /* What launch_prepare finds. */
    bool preload;
    size_t environment_room;   /* 0 if the environment is to be passed as it is */
    struct launch_block *note; /* or NULL */
};

/* `may_sample` is false in a sandbox, and in a process that is not recording. */
void launch_prepare(struct launch *launch, bool may_sample);
