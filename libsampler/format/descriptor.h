/* Descriptors that close themselves. Uses libc alone. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

static inline void close_keeping_errno(const int *fd)
{
    int error = errno;
    if (*fd >= 0)
        close(*fd);
    errno = error;
}
#define AUTO_CLOSE __attribute__((cleanup(close_keeping_errno)))

/* Lists a folder without malloc, so also in a signal handler. Start it as {.fd = ...}. */
struct folder_listing {
    int fd;
    ssize_t next, size;
    _Alignas(struct dirent64) char entries[512];
};

/* The next name, or NULL. */
static inline const char *folder_listing_next(struct folder_listing *listing)
{
    if (listing->next >= listing->size) {
        listing->next = 0;
        listing->size = getdents64(listing->fd, listing->entries, sizeof listing->entries);
    }
    if (listing->size <= 0)
        return NULL;
    const struct dirent64 *entry = (const struct dirent64 *)(listing->entries + listing->next);
    listing->next += entry->d_reclen;
    return entry->d_name;
}
