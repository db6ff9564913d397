#include "cli/live/attach.h"

#include "cli/messages.h"
#include "format/active_clock.h"
#include "profile/files/load.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { RETRY_US = 10000 };

/* One line of /proc/PID/maps. */
struct mapping {
    uint64_t start, end, offset, inode;
    char permissions[5];
    const char *path;
};

struct search {
    int pid, tid, fd;
    uint64_t start_ns;    /* of the recording at `fd` */
    bool has_sampler;     /* libsampler.so is loaded */
    bool has_unreachable; /* a shared mapping with no name that we could open */
};

static bool parse_mapping(char *line, struct mapping *mapping)
{
    int path_at = 0;
    sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
           &mapping->end, mapping->permissions, &mapping->offset, &mapping->inode, &path_at);
    mapping->path = line + path_at;
    return path_at > 0;
}

/* The other mappings may be devices, which merely opening can disturb. */
static int open_if_same_file(const char *path, const struct mapping *mapping)
{
    struct stat status;
    bool same =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == mapping->inode;
    return same ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

/* The first way needs privileges, but reaches a file that has no name. The second reaches into
 * containers, and the third is for a chroot. */
static int open_mapping(int pid, const struct mapping *mapping)
{
    g_autofree char *by_range = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                                                mapping->start, mapping->end);
    g_autofree char *by_root = g_strdup_printf("/proc/%d/root%s", pid, mapping->path);
    const char *ways[] = {by_range, by_root, mapping->path};
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < G_N_ELEMENTS(ways); i++)
        fd = open_if_same_file(ways[i], mapping);
    return fd;
}

static void consider(struct search *search, const struct mapping *mapping)
{
    search->has_sampler |= strstr(mapping->path, "/libsampler.so") != NULL;
    if (strcmp(mapping->permissions, "rw-s") != 0 || mapping->offset != 0)
        return;
    int fd = open_mapping(search->tid, mapping);
    if (fd < 0) {
        search->has_unreachable |= g_str_has_suffix(mapping->path, " (deleted)");
        return;
    }
    struct recording_header header;
    bool is_recording = pread(fd, &header, sizeof header, 0) == sizeof header &&
                        has_format_magic(&header) && header.prefix.kind == FILE_RAW;
    /* A `sprof run` that is itself being profiled has two, and its own is the later. */
    if (is_recording && header.prefix.version == FORMAT_VERSION &&
        header.start_ns > search->start_ns) {
        int earlier = search->fd;
        search->fd = fd;
        search->start_ns = header.start_ns;
        fd = earlier;
    }
    if (fd >= 0)
        close(fd);
}

static int explain_absence(const struct search *search)
{
    if (!search->has_sampler)
        return fail("process %d has not loaded the sampler; start it with 'sprof run', with "
                    "--paused if it should not record until it is told to",
                    search->pid);
    if (search->has_unreachable)
        return fail("process %d records into memory, or into a file that was removed, which only "
                    "root can reach; try sudo, or start it with 'sprof run' or SPROF_OUTPUT",
                    search->pid);
    return fail("process %d has the sampler but no recording that you may open; it must call "
                "sprof_start, or be started with 'sprof run' or SPROF_OUTPUT",
                search->pid);
}

/* Goes by the first thread that has mappings, since a main thread that has ended shows none. */
static char *read_mappings(struct search *search, GError **error)
{
    g_autofree char *tasks_path = g_strdup_printf("/proc/%d/task", search->pid);
    g_autoptr(GDir) tasks = g_dir_open(tasks_path, 0, error);
    for (const char *task; tasks && (task = g_dir_read_name(tasks));) {
        g_autofree char *path = g_build_filename(tasks_path, task, "maps", NULL);
        g_autofree char *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, error))
            break;
        search->tid = (int)g_ascii_strtoll(task, NULL, 10);
        if (*text)
            return g_steal_pointer(&text);
    }
    return NULL;
}

/* After `sprof run ./app & sprof top $!`, the recording may not be there yet. */
static bool has_just_started(int pid)
{
    enum { START_TIME_FIELD = 20 }; /* counted from the bracket after the name */
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !strchr(text, ')'))
        return false;
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", 0);
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return g_strv_length(fields) > START_TIME_FIELD &&
           g_ascii_strtoll(fields[START_TIME_FIELD], NULL, 10) / sysconf(_SC_CLK_TCK) + 1 >=
               now.tv_sec;
}

static int search_mappings(struct search *search)
{
    for (;; g_usleep(RETRY_US)) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = read_mappings(search, &error);
        if (error && error->code != G_FILE_ERROR_NOENT)
            return fail("cannot look into process %d; be its owner, or root", search->pid);
        char *rest = text;
        struct mapping mapping;
        for (char *line; (line = strsep(&rest, "\n"));)
            if (parse_mapping(line, &mapping))
                consider(search, &mapping);
        if (search->fd >= 0)
            return STATUS_OK;
        if (has_just_started(search->pid))
            continue;
        return text
                   ? explain_absence(search)
                   : fail("there is no process %d; 'pgrep NAME' finds a program's id", search->pid);
    }
}

int attach(attachment *attachment, const struct command *command, const char *pid_text)
{
    guint64 pid;
    if (!g_ascii_string_to_unsigned(pid_text, 10, 1, G_MAXINT, &pid, NULL))
        return wrong_call(command, "'%s' is no process id; 'pgrep NAME' finds one", pid_text);
    struct search search = {.pid = pid, .fd = -1};
    int status = search_mappings(&search);
    if (status != STATUS_OK)
        return status;
    void *header =
        mmap(NULL, RECORDING_HEADER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, search.fd, 0);
    if (header == MAP_FAILED)
        return fail("cannot map the recording of process %d: %s", search.pid, g_strerror(errno));
    *attachment = (struct attachment){.pid = search.pid, .fd = search.fd, .header = header};
    return STATUS_OK;
}

struct profile *attachment_load(const attachment *attachment, uint64_t last_ns, bool timeline,
                                GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", attachment->fd);
    return profile_load(
        path, &(struct load_options){.timeline = timeline, .last_ns = last_ns, .trusted = true},
        error);
}

const char *attachment_idleness(const attachment *attachment)
{
    uint64_t now_ns = g_get_monotonic_time() * 1000;
    if (now_ns >= attachment->header->window_end_ns)
        return "past its --duration";
    if (recording_is_paused(attachment->header))
        return "paused";
    return now_ns < attachment->header->window_start_ns ? "waiting out its --delay" : NULL;
}

void detach(attachment *attachment)
{
    if (!attachment->header)
        return;
    munmap(attachment->header, RECORDING_HEADER_SIZE);
    close(attachment->fd);
}
