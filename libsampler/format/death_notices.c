#include "format/death_notices.h"

#include "format/block_scan.h"
#include "format/descriptor.h"
#include "format/nanoseconds.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Then the kernel's mark tells of that thread's end, and the others may have gone on. */
static bool first_thread_ended(struct block_scan scan, recording_ref process, int pid)
{
    for (const struct thread_block *thread; (thread = block_scan_next(&scan, BLOCK_THREAD));)
        if (thread->block.owner == process && thread->tid == pid)
            return thread->end_ns;
    return false;
}

/* Returns whether the notice has served. */
static bool apply(int fd, struct block_scan scan)
{
    struct death_notice notice;
    struct stat status;
    if (pread(fd, &notice, sizeof notice, NOTICE_OFFSET) != sizeof notice ||
        !(notice.futex & PROCESS_DIED) || fstat(fd, &status) != 0 ||
        (uint64_t)notice.process * RECORDING_REF_UNIT + BLOCK_MIN_SIZE > scan.end)
        return false;
    const struct recording_header *header = scan.recording;
    struct process_block *process = recording_at(scan.recording, notice.process);
    uint64_t unix_ns = nanoseconds_of(status.st_mtim);
    if (status.st_mtime == 0 || process->block.kind != BLOCK_PROCESS || process->end_ns ||
        first_thread_ended(scan, notice.process, process->pid))
        return true;
    /* A file's time may lag by a tick. */
    uint64_t end_ns = header->start_ns + (unix_ns - header->start_unix_ns);
    bool too_early = unix_ns < header->start_unix_ns || end_ns < process->start_ns;
    process->end_ns = too_early ? process->start_ns : end_ns;
    return true;
}

void death_notices_apply(int live_folder, struct recording_header *header, uint64_t size)
{
    AUTO_CLOSE int folder = openat(live_folder, NOTICES_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct folder_listing listing = {.fd = folder};
    for (const char *name; (name = folder_listing_next(&listing));) {
        AUTO_CLOSE int fd =
            openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOATIME | O_CLOEXEC);
        if (fd >= 0 && apply(fd, block_scan_start(header, size)))
            unlinkat(folder, name, 0);
    }
}
