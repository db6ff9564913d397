/* Opens paths that come from debug data, and so may name anything. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* A read-only descriptor, or -1 with errno set: EINVAL if the path is a FIFO, a device or a folder.
 * Never blocks on those. */
int regular_file_open(const char *path, struct stat *status);

static inline uint64_t modification_time_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}
