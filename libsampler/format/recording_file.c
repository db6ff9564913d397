#include "format/recording_file.h"

#include "format/descriptor.h"
#include "format/heap.h"
#include "format/live_folder.h"
#include "format/output_path.h"
#include "format/time_namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SMALLEST_USEFUL_SIZE = 4 * RECORDING_HEADER_SIZE };

static uint64_t whole_pages_within(uint64_t size, uint64_t limit)
{
    return (size < limit ? size : limit) / RECORDING_HEADER_SIZE * RECORDING_HEADER_SIZE;
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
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
    recording->heap_interval =
        settings->heap ? settings->heap_interval ?: HEAP_DEFAULT_INTERVAL : 0;
    recording->heap_interval_adapts = settings->heap && !settings->heap_interval;
}

/* The linker's name for the header of the object that this is linked into. */
extern const ElfW(Ehdr) own_elf_header __asm__("__ehdr_start")
    __attribute__((visibility("hidden")));

static uint64_t random_id(void)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, GRND_INSECURE) != sizeof id)
        id = read_clock(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    return id;
}

static void write_header(struct recording_header *header, uint64_t id, uint64_t capacity,
                         const struct settings *settings)
{
    header->capacity = capacity;
    header->used = header->committed = RECORDING_HEADER_SIZE;
    header->start_ns = header->totals[0].start_ns = read_clock(CLOCK_MONOTONIC);
    header->start_unix_ns = read_clock(CLOCK_REALTIME);
    header->id = id;
    read_time_offset(&header->time_offset_ns);
    header->boot = own_boot();
    header->creator_pid = getpid();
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

static bool lay_out(struct recording_file *file, int fd, uint64_t id, const char *name,
                    const struct settings *settings, struct error_text *error_text)
{
    uint64_t capacity = whole_pages_within(
        settings->max_size ? settings->max_size : RECORDING_DEFAULT_SIZE, soft_limit(RLIMIT_FSIZE));
    if (capacity < SMALLEST_USEFUL_SIZE) {
        errno = EFBIG;
        return set_error_text(
            error_text, "the limit on file size leaves no room for %s; raise ulimit -f", name);
    }
    file_hold(fd);
    if (ftruncate(fd, capacity) != 0 || !map_shared(file, fd, capacity))
        return set_error_text(error_text, "cannot map %s: %m; choose a smaller size, or set TMPDIR",
                              name);
    if (madvise(file->header, RECORDING_HEADER_SIZE, MADV_POPULATE_WRITE) != 0) {
        bool unknown = errno == EINVAL;
        munmap(file->header, file->mapped_size);
        errno = unknown ? ENOSYS : ENOSPC;
        return unknown ? set_error_text(
                             error_text,
                             "recording needs madvise(MADV_POPULATE_WRITE), which this kernel "
                             "lacks: Linux has it since 5.14, but a sandbox such as gVisor may not")
                       : set_error_text(error_text, "cannot write %s: %m; make room there", name);
    }
    write_header(file->header, id, capacity, settings);
    return true;
}

bool recording_publish_stub(struct recording_file *file, char output[PATH_MAX],
                            struct error_text *error_text)
{
    char draft[PATH_MAX];
    struct stat status;
    AUTO_CLOSE int fd = output_open_draft(output, draft, error_text);
    if (fd < 0)
        return false;
    if (!stub_write(fd, file->path, file->header->id) || fstat(fd, &status) != 0) {
        unlink(draft);
        return set_error_text(error_text, "cannot write %s: %m; make room there", output);
    }
    file->header->stub_inode = status.st_ino;
    if (!output_publish(draft, output, error_text))
        return false;
    live_folder_link_stub(file->path, output);
    return true;
}

bool recording_create(struct recording_file *file, char output[PATH_MAX],
                      const struct settings *settings, struct error_text *error_text)
{
    uint64_t id = random_id();
    if (!live_folder_create(output, id, file->path))
        return set_error_text(error_text, "cannot make a folder to record %s in: %m; set TMPDIR",
                              output);
    if (settings->clock == SAMPLING_WALL)
        live_folder_expect_notices(file->path);
    AUTO_CLOSE int fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool mapped = fd < 0 ? set_error_text(error_text, "cannot write %s: %m; set TMPDIR", file->path)
                         : lay_out(file, fd, id, file->path, settings, error_text);
    if (mapped && recording_publish_stub(file, output, error_text))
        return true;
    int error = errno;
    if (mapped)
        munmap(file->header, file->mapped_size);
    live_folder_remove(file->path);
    errno = error;
    return false;
}

bool recording_create_in_memory(struct recording_file *file, const struct settings *settings,
                                struct error_text *error_text)
{
    file->path[0] = '\0';
    AUTO_CLOSE int fd = memfd_create("sprof", MFD_CLOEXEC);
    if (fd < 0)
        return set_error_text(error_text, "cannot make a recording in memory: %m");
    return lay_out(file, fd, random_id(), "a recording in memory", settings, error_text);
}

bool recording_join(struct recording_file *file, const char *value, struct error_text *error_text)
{
    /* Every exec comes here, and would pay for the pages of strtoull and printf. */
    uint64_t id = 0;
    for (; *value && *value != ':'; value++)
        id = id << 4 | (*value <= '9' ? *value - '0' : *value - 'a' + 10);
    *file->path = '\0';
    strncat(file->path, *value ? value + 1 : "", sizeof file->path - 1);
    AUTO_CLOSE int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return set_error_text(error_text, "cannot join %s: %m", file->path);

    file_hold(fd);
    struct recording_header header;
    struct stat status;
    if (pread(fd, &header, sizeof header, 0) != sizeof header || !is_current_raw(&header) ||
        header.id != id || header.closed || fstat(fd, &status) != 0) {
        errno = ESTALE;
        return set_error_text(error_text, "%s is no longer this run's recording", file->path);
    }
    return map_shared(file, fd, status.st_size) ||
           set_error_text(error_text, "cannot map %s: %m", file->path);
}

void recording_join_entry(const struct recording_file *file, char entry[JOIN_ENTRY_SIZE])
{
    snprintf(entry, JOIN_ENTRY_SIZE, JOIN_VARIABLE "=%" PRIx64 ":%s", file->header->id, file->path);
}

void recording_leave(struct recording_file *file)
{
    struct recording_header *header = file->header;
    if (header->supervised && header->creator_pid > 0 && kill(header->creator_pid, 0) == 0)
        return;
    if (header->creator_pid == getpid() && header->pid_namespace == own_pid_namespace())
        header->creator_pid = 0;
    /* The lock goes with the mapping. */
    if (mmap(header, file->mapped_size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED)
        live_folder_settle(file->path);
}
