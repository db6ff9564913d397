#include "format/liveness.h"

#include "format/block_scan.h"
#include "format/descriptor.h"
#include "format/file_systems.h"
#include "format/live_folder.h"
#include "format/nanoseconds.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* By then a launched program has loaded the sampler, if it ever will. */
#define LAUNCH_GRACE_NS (2 * NS_PER_SECOND)

void file_hold(int fd)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

bool file_is_held(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool read_text(const char *path, char *text, size_t size)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

uint64_t own_pid_namespace(void)
{
    /* It reads "pid:[INODE]". To follow it would cost every fork several times as much. */
    char link[32] = "";
    uint64_t inode = 0;
    if (readlink("/proc/self/ns/pid", link, sizeof link - 1) > 0)
        for (const char *digit = link + strlen("pid:["); *digit >= '0' && *digit <= '9'; digit++)
            inode = inode * 10 + (*digit - '0');
    return inode;
}

uint64_t own_boot(void)
{
    char id[40];
    bool known = read_text("/proc/sys/kernel/random/boot_id", id, sizeof id);
    return known ? strtoull(id, NULL, 16) + 1 : UNKNOWN_BOOT;
}

/* A number in /proc/PID/stat, counting fields from the bracket that closes the name. */
static uint64_t stat_field(const char *bracket, int number)
{
    while (bracket && number--)
        bracket = strchr(bracket + 1, ' ');
    return bracket ? strtoull(bracket, NULL, 10) : 0;
}

bool process_descends_from(int pid, int ancestor)
{
    enum { PARENT = 2 };
    while (pid > 1 && pid != ancestor) {
        char text[400];
        snprintf(text, sizeof text, "/proc/%d/stat", pid);
        if (!read_text(text, text, sizeof text))
            return true;
        pid = (int)stat_field(strrchr(text, ')'), PARENT);
    }
    return pid == ancestor;
}

bool proc_has_our_pids(void)
{
    char own[16] = "";
    return readlink("/proc/self", own, sizeof own - 1) > 0 && strtol(own, NULL, 10) == getpid();
}

/* Whether the process that had this pid at `seen_ns` still runs. */
static bool still_runs(int pid, uint64_t seen_ns)
{
    enum { THREADS = 18, START_TIME = 20 };
    if (pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH))
        return false;
    char text[400];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    const char *bracket =
        proc_has_our_pids() && read_text(text, text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!bracket)
        return true;
    bool is_zombie = bracket[2] == 'Z' && stat_field(bracket, THREADS) <= 1;
    uint64_t start_ns = stat_field(bracket, START_TIME) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    /* The start is on the clock that also runs while the machine is suspended. */
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    return !is_zombie && start_ns <= seen_ns + (read_clock(CLOCK_BOOTTIME) - now_ns);
}

struct census {
    struct block_scan blocks;
    int own_pid; /* left out, since a process that asks has left, or holds the file */
    uint64_t oldest_launch_ns;
};

/* Whether the latest that is known of this pid is a process that has not ended, or a launch that
 * may yet be answered. */
static bool may_record(const struct census *census, int pid)
{
    uint64_t latest_ns = 0;
    bool may = false;
    struct block_scan scan = census->blocks;
    for (const struct launch_block *launch; (launch = block_scan_next(&scan, BLOCK_LAUNCH));)
        if (launch->pid == pid && launch->time_ns >= latest_ns) {
            latest_ns = launch->time_ns;
            may = launch->block.count && latest_ns >= census->oldest_launch_ns;
        }
    scan = census->blocks;
    for (const struct process_block *process; (process = block_scan_next(&scan, BLOCK_PROCESS));)
        if (process->pid == pid && !process->foreign_pids && process->start_ns >= latest_ns) {
            latest_ns = process->start_ns;
            may = !process->end_ns;
        }
    return may;
}

static bool is_member(const struct census *census, int pid, uint64_t seen_ns)
{
    return pid != census->own_pid && still_runs(pid, seen_ns) && may_record(census, pid);
}

static bool has_member(const struct census *census)
{
    struct block_scan scan = census->blocks;
    for (const struct process_block *process; (process = block_scan_next(&scan, BLOCK_PROCESS));)
        if (!process->end_ns && !process->foreign_pids &&
            is_member(census, process->pid, process->start_ns))
            return true;
    scan = census->blocks;
    for (const struct launch_block *launch; (launch = block_scan_next(&scan, BLOCK_LAUNCH));) {
        uint64_t ref = launch->block.owner;
        const struct process_block *launcher = recording_at(scan.recording, ref);
        bool foreign =
            ref && ref * RECORDING_REF_UNIT + BLOCK_MIN_SIZE <= scan.end && launcher->foreign_pids;
        /* A spawn's child is younger than its launch. */
        if (launch->block.count && !foreign && launch->time_ns >= census->oldest_launch_ns &&
            is_member(census, launch->pid, launch->time_ns + LAUNCH_GRACE_NS))
            return true;
    }
    return false;
}

static bool file_mentions(const char *path, const char *word)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char text[1024];
    size_t overlap = strlen(word), kept = 0;
    for (ssize_t got; fd >= 0 && (got = read(fd, text + kept, sizeof text - kept)) > 0;) {
        size_t length = kept + got;
        if (memmem(text, length, word, overlap))
            return true;
        kept = length < overlap ? length : overlap;
        memmove(text, text + length - kept, kept);
    }
    return false;
}

/* Finds those that the recording does not name: a child that has only just been forked, one that
 * found it full, and those of other pid namespaces. */
static bool is_mapped_by_another_process(uint64_t id)
{
    AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct folder_listing listing = {.fd = proc};
    char name[LIVE_NAME_SIZE], own[16] = "", maps[32];
    live_file_name(id, name);
    if (readlink("/proc/self", own, sizeof own - 1) < 0)
        return false;
    for (const char *pid; (pid = folder_listing_next(&listing));) {
        snprintf(maps, sizeof maps, "/proc/%.15s/maps", pid);
        if (*pid >= '1' && *pid <= '9' && strcmp(pid, own) != 0 && file_mentions(maps, name))
            return true;
    }
    return false;
}

static bool has_writer(int fd, struct recording_header *header, size_t size, bool in_doubt)
{
    uint64_t boot = own_boot();
    if (!is_current_raw(header) || header->closed ||
        (header->boot != boot && header->boot != UNKNOWN_BOOT && boot != UNKNOWN_BOOT))
        return false;
    bool knows_pids = header->pid_namespace == own_pid_namespace();
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    const struct census census = {
        .blocks = block_scan_start(header, size),
        .own_pid = getpid(),
        .oldest_launch_ns = in_doubt || now_ns < LAUNCH_GRACE_NS ? 0 : now_ns - LAUNCH_GRACE_NS};
    /* Processes that are sampled from outside write nothing themselves. */
    if (knows_pids && (still_runs(header->creator_pid, header->start_ns) ||
                       (header->timer != TIMER_PERF && has_member(&census))))
        return true;
    if (!(file_system_traits(fd) & FS_STACKED))
        return file_is_held(fd); /* one may have joined meanwhile */
    return (in_doubt && !knows_pids) || is_mapped_by_another_process(header->id);
}

static bool may_be_written(int fd, bool in_doubt)
{
    size_t size;
    if (file_is_held(fd))
        return true;
    struct recording_header *header = live_file_map(fd, PROT_READ, &size);
    if (!header)
        return in_doubt;
    bool written = has_writer(fd, header, size, in_doubt);
    munmap(header, size);
    return written;
}

bool recording_is_live(int fd)
{
    return may_be_written(fd, false);
}

bool recording_is_over(int fd)
{
    return !may_be_written(fd, true);
}
