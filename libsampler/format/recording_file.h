/* Creating, joining and leaving the file behind a raw recording. Uses libc alone.
 *
 * Every mapping holds a shared flock, which lasts after the descriptor is closed. So a recording is
 * live exactly as long as an exclusive flock on it fails. */
#pragma once

#include "format/settings.h"

#include <stddef.h>

/* Descendants find their tree's recording in this variable: "<id in hex>:<absolute path>". */
#define JOIN_VARIABLE "SPROF_JOIN"
enum { JOIN_ENTRY_SIZE = PATH_MAX + 32 };

struct recording_file {
    struct recording_header *header; /* shared and writable */
    size_t mapped_size;              /* the capacity, or less under RLIMIT_AS */
    char path[PATH_MAX];             /* empty for a recording in memory */
};

/* These three return false with errno set and a complaint. */

/* Starts a recording at `path` (absolute), under the rules of output_publish. */
bool recording_create(struct recording_file *file, const char *path,
                      const struct settings *settings, struct complaint *complaint);
bool recording_create_in_memory(struct recording_file *file, const struct settings *settings,
                                struct complaint *complaint);
/* `value` is that of JOIN_VARIABLE. */
bool recording_join(struct recording_file *file, const char *value, struct complaint *complaint);

/* Sets the rate, clock and timer that the samples from now on are taken with. */
void recording_configure(struct recording_header *recording, const struct settings *settings);

/* As in the header's pid_namespace; 0 if unknown. */
uint64_t own_pid_namespace(void);

/* The most of this process's address space that a recording may take under that RLIMIT_AS. */
uint64_t recording_address_budget(uint64_t address_limit);

/* Writes "SPROF_JOIN=...", for an environment. */
void recording_join_entry(const struct recording_file *file, char entry[JOIN_ENTRY_SIZE]);

/* Lets go of the file; the last process to do so cuts off its unused end, and gets true. The
 * addresses stay mapped, to private zeros, because other threads may be writing. */
bool recording_leave(struct recording_file *file);

/* Whether any process still has the recording at this descriptor mapped. */
bool recording_is_live(int fd);
