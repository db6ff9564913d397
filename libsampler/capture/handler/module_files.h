/* Sees to it that a module's file can still be read after the run. `sprof run` is woken to open it
 * from outside. What it cannot reach, or may be gone with nobody there to keep it, is copied into
 * the recording: a small file at once, and a large one at the exit. Signal-safe. */
#pragma once

#include "capture/handler/modules.h"

#include <linux/limits.h>

/* Where an object's file is mapped from its start. */
struct file_mapping {
    uintptr_t start, end;
    bool is_read_only;
};

struct file_mapping mapping_of_image(const struct loaded_image *image);

enum link_state { LINK_UNKNOWN, LINK_PRESENT, LINK_DELETED };

/* The kernel's name for the file. It holds after a chdir, and for a program started through ld.so.
 */
enum link_state mapping_read_link(struct file_mapping mapping, char path[PATH_MAX]);

/* Whether the system's packages put files there. */
bool is_packaged_path(const char *path);

/* For a module that a stack passes through. `link` is what mapping_read_link gave. */
void module_file_offer(recording_ref module, struct file_mapping mapping, enum link_state state,
                       const char *link);

/* Wakes `sprof run`, if it has not been told of the module yet. */
void module_announce(recording_ref module);

/* As the process ends. */
void module_files_rescue(void);
