/* Creating, joining and leaving the file behind a raw recording. Uses libc alone. */
#pragma once

#include "format/liveness.h"
#include "format/settings.h"

#include <stddef.h>

/* Descendants find their tree's recording in this variable: "<id in hex>:<absolute path>". */
#define JOIN_VARIABLE "SPROF_JOIN"
enum { JOIN_ENTRY_SIZE = PATH_MAX + 32 };

struct recording_file {
    struct recording_header *header; /* shared and writable */
    size_t mapped_size;              /* the capacity, or less under RLIMIT_AS */
    char path[PATH_MAX];             /* in its live folder; empty for a recording in memory */
};

/* These four return false with errno set and an error text. */

/* Starts a recording, and puts its stub at `output` (absolute) under the rules of output_publish,
 * which may change `output`. */
bool recording_create(struct recording_file *file, char output[PATH_MAX],
                      const struct settings *settings, struct error_text *error_text);
/* The second half of that. */
bool recording_publish_stub(struct recording_file *file, char output[PATH_MAX],
                            struct error_text *error_text);
bool recording_create_in_memory(struct recording_file *file, const struct settings *settings,
                                struct error_text *error_text);
/* `value` is that of JOIN_VARIABLE. */
bool recording_join(struct recording_file *file, const char *value, struct error_text *error_text);

/* Sets the rate, clock and timer that the samples from now on are taken with. */
void recording_configure(struct recording_header *recording, const struct settings *settings);

/* The most of this process's address space that a recording may take under that RLIMIT_AS. */
uint64_t recording_address_budget(uint64_t address_limit);

/* Writes "SPROF_JOIN=...", for an environment. */
void recording_join_entry(const struct recording_file *file, char entry[JOIN_ENTRY_SIZE]);

/* Lets go of the file; the last process to do so settles it. The addresses stay mapped, because
 * other threads may be writing. Signal-safe. */
void recording_leave(struct recording_file *file);
