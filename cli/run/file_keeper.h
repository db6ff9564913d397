/* A thread that keeps each module's file as soon as a process announces it (symbols/kept_files.h).
 */
#pragma once

#include "format/recording_file.h"

#include <glib.h>

struct file_keeper {
    struct recording_header *recording;
    size_t mapped_size;
    GThread *thread;
    GHashTable *tried; /* modules' refs */
    gint stopping;
};

/* Signals must be blocked, and no descriptor may be closed wholesale from now on. */
void file_keeper_start(struct file_keeper *keeper, const struct recording_file *recording);
void file_keeper_stop(struct file_keeper *keeper);
