#include "format/recording_file.h"

#include "format/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SMALLEST_USEFUL_SIZE = 4 * RECORDING_HEADER_SIZE };

static void close_keeping_errno(const int *fd)
{
    int error = errno;
    if (*fd >= 0)
        close(*fd);
    errno = error;
}
#define AUTO_CLOSE __attribute__((cleanup(close_keeping_errno)))

static uint64_t whole_pages_within(uint64_t size, uint64_t limit)
{
    return (size < limit ? size : limit) / RECORDING_HEADER_SIZE * RECORDING_HEADER_SIZE;
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return nanoseconds_of(now);
}

uint64_t own_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

uint64_t recording_address_budget(uint64_t address_limit)
{
    return whole_pages_within(address_limit / 32, RECORDING_MAX_SIZE);
}

static bool map_shared(struct recording_file *file, int fd, uint64_t size)
{
    size = whole_pages_within(size, recording_address_budget(soft_limit(RLIMIT_AS)));
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return false;
    /* Reading ahead would fill memory with the holes' zeros. */
    madvise(mapping, size, MADV_RANDOM);
    madvise(mapping, size, MADV_DONTDUMP);
    file->header = mapping;
    file->mapped_size = size;
    return true;
}

void recording_configure(struct recording_header *recording, const struct settings *settings)
{
    recording->rate_hz = settings->rate_hz ? settings->rate_hz : kernel_tick_hz();
    recording->tick_ns = kernel_tick_ns();
    recording->clock = settings->clock;
    recording->timer = settings->timer;
}

/* The linker's name for the header of the object that this is linked into. */
extern const ElfW(Ehdr) own_elf_header __asm__("__ehdr_start")
    __attribute__((visibility("hidden")));

static void write_header(struct recording_header *header, uint64_t capacity,
                         const struct settings *settings)
{
    header->capacity = capacity;
    header->used = header->committed = RECORDING_HEADER_SIZE;
    header->start_ns = header->totals[0].start_ns = read_clock(CLOCK_MONOTONIC);
    header->start_unix_ns = read_clock(CLOCK_REALTIME);
    if (getrandom(&header->id, sizeof header->id, GRND_INSECURE) != sizeof header->id)
        header->id = header->start_unix_ns ^ (uint64_t)getpid() << 40;
    recording_configure(header, settings);
    header->machine = own_elf_header.e_machine;
    header->rank = launcher_rank();
    header->pid_namespace = own_pid_namespace();
    header->window_start_ns = header->start_ns + settings->delay_ns;
    header->window_end_ns =
        settings->duration_ns ? header->window_start_ns + settings->duration_ns : UINT64_MAX;
    header->pause_word = settings->paused;
    gethostname(header->host, sizeof header->host - 1);
    if (!getcwd(header->directory, sizeof header->directory))
        header->directory[0] = '\0';
    header->prefix = (struct file_prefix){.version = FORMAT_VERSION, .kind = FILE_RAW};
    memcpy(header->prefix.magic, FORMAT_MAGIC, sizeof header->prefix.magic);
}

static bool lay_out(struct recording_file *file, int fd, const char *name,
                    const struct settings *settings, struct complaint *complaint)
{
    uint64_t capacity = whole_pages_within(
        settings->max_size ? settings->max_size : RECORDING_DEFAULT_SIZE, soft_limit(RLIMIT_FSIZE));
    if (capacity < SMALLEST_USEFUL_SIZE) {
        errno = EFBIG;
        return complain(complaint, "the limit on file size leaves no room for %s; raise ulimit -f",
                        name);
    }
    flock(fd, LOCK_SH);
    if (ftruncate(fd, capacity) != 0 || !map_shared(file, fd, capacity))
        return complain(complaint, "cannot map %s: %m; choose another output or a smaller size",
                        name);
    if (madvise(file->header, RECORDING_HEADER_SIZE, MADV_POPULATE_WRITE) != 0) {
        bool old_kernel = errno == EINVAL;
        munmap(file->header, file->mapped_size);
        errno = old_kernel ? ENOSYS : ENOSPC;
        return old_kernel ? complain(complaint, "recording needs Linux 5.14 or later")
                          : complain(complaint, "cannot write %s: %m; make room there", name);
    }
    write_header(file->header, capacity, settings);
    return true;
}

bool recording_create(struct recording_file *file, const char *path,
                      const struct settings *settings, struct complaint *complaint)
{
    char draft[PATH_MAX];
    snprintf(file->path, sizeof file->path, "%s", path);
    AUTO_CLOSE int fd = output_open_draft(file->path, draft, complaint);
    if (fd < 0)
        return false;
    bool mapped = lay_out(file, fd, file->path, settings, complaint);
    if (mapped && output_publish(draft, file->path, complaint))
        return true;
    int error = errno;
    if (mapped)
        munmap(file->header, file->mapped_size);
    else
        unlink(draft);
    errno = error;
    return false;
}

bool recording_create_in_memory(struct recording_file *file, const struct settings *settings,
                                struct complaint *complaint)
{
    file->path[0] = '\0';
    AUTO_CLOSE int fd = memfd_create("sprof", MFD_CLOEXEC);
    if (fd < 0)
        return complain(complaint, "cannot make a recording in memory: %m");
    return lay_out(file, fd, "a recording in memory", settings, complaint);
}

static bool read_header(int fd, uint64_t id, struct recording_header *header)
{
    return pread(fd, header, sizeof *header, 0) == sizeof *header && has_format_magic(header) &&
           header->prefix.version == FORMAT_VERSION && header->prefix.kind == FILE_RAW &&
           header->id == id;
}

bool recording_join(struct recording_file *file, const char *value, struct complaint *complaint)
{
    char *path;
    uint64_t id = strtoull(value, &path, 16);
    snprintf(file->path, sizeof file->path, "%s", *path == ':' ? path + 1 : "");
    AUTO_CLOSE int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return complain(complaint, "cannot join %s: %m", file->path);

    /* This waits for a process that is cutting off the file's end, which is then put back. */
    flock(fd, LOCK_SH);
    struct recording_header header;
    struct stat status;
    if (!read_header(fd, id, &header) || fstat(fd, &status) != 0) {
        errno = ESTALE;
        return complain(complaint, "%s is no longer this run's recording", file->path);
    }
    uint64_t size = status.st_size;
    if (size < header.capacity && header.capacity <= soft_limit(RLIMIT_FSIZE) &&
        ftruncate(fd, header.capacity) == 0)
        size = header.capacity;
    return map_shared(file, fd, size) || complain(complaint, "cannot map %s: %m", file->path);
}

void recording_join_entry(const struct recording_file *file, char entry[JOIN_ENTRY_SIZE])
{
    snprintf(entry, JOIN_ENTRY_SIZE, JOIN_VARIABLE "=%" PRIx64 ":%s", file->header->id, file->path);
}

bool recording_leave(struct recording_file *file)
{
    uint64_t id = file->header->id;
    if (mmap(file->header, file->mapped_size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == MAP_FAILED)
        return false;
    AUTO_CLOSE int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    struct recording_header header;
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0 || !read_header(fd, id, &header))
        return false;
    return ftruncate(fd, header.committed) == 0;
}

bool recording_is_live(int fd)
{
    /* Another reader that asks at the same moment holds the lock too, but briefly, and alone. So
     * only a lock that is found shared several times over is a recorder's. */
    for (int times_shared = 0, attempts = 0; times_shared < 3 && attempts < 100; attempts++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            flock(fd, LOCK_UN);
            return false;
        }
        times_shared += flock(fd, LOCK_SH | LOCK_NB) == 0;
        flock(fd, LOCK_UN);
        usleep(200);
    }
    return true;
}
