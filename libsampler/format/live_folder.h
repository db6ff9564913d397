/* Where a recording is while it is written. Uses libc alone, and no malloc.
 *
 * The mapped file is large, and truncating it would kill every process that maps it. So it lies in
 * a private folder, away from the working folder, and the output is a *stub* that names it. To
 * *settle* a recording that is over is to copy it into its stub and remove the folder. Its last
 * process does that; after a sudden death, the next reader or the next recording does. */
#pragma once

#include "format/recording.h"

#include <limits.h>
#include <stddef.h>

enum { LIVE_NAME_SIZE = sizeof "0123456789abcdef.raw" };

/* The path of the live file follows, and a NUL. */
struct stub {
    struct file_prefix prefix; /* FILE_STUB */
    uint64_t id;               /* the recording's */
    struct stub_checkpoint {
        uint64_t offset, size; /* of a finished profile further on in the stub, or 0 */
    } checkpoint;
};

/* Makes a folder for the recording that is meant for `output`, and settles those beside it that
 * were abandoned. Gives the path that the live file is to have, or false with errno set. */
bool live_folder_create(const char *output, uint64_t id, char path[PATH_MAX]);
void live_file_name(uint64_t id, char name[LIVE_NAME_SIZE]);

/* Maps what has storage behind it, for munmap. NULL if there is not even a header. */
struct recording_header *live_file_map(int fd, int protection, size_t *size);

/* Applies the death notices that have come, if `fd` is of a live file. */
void live_file_note_deaths(int fd);

/* In these, `path` is the live file's. */

/* Makes the folder for death notices, on a disk. */
void live_folder_expect_notices(const char *path);

bool stub_write(int fd, const char *path, uint64_t id);
/* Tells the folder where its stub is. */
void live_folder_link_stub(const char *path, const char *output);
/* What it was told, or the empty string. */
void live_folder_output(const char *path, char output[PATH_MAX]);

/* Whether the folder may end with a container or a service that `output` outlasts. */
bool live_folder_may_go_before(const char *path, const char *output);

/* Settles the recording if it is over. Signal-safe. `path` is changed meanwhile. */
void live_folder_settle(char *path);
void live_folder_remove(const char *path);

/* Takes over `fd`, which may be of any file, and returns the descriptor to read in its place: the
 * live file's if it is a stub that cannot be settled yet, and else `fd` itself. */
int stub_follow(int fd);

/* Stores `profile` in the stub at `fd`, if that still stands for recording `id`. One checkpoint is
 * whole at any moment. */
void stub_write_checkpoint(int fd, uint64_t id, const char *profile, size_t size);

/* Opens a file that may be a stub for reading, without making it seem to have been copied. */
int stub_open(const char *path, int flags);
