#include "format/live_folder.h"

#include "format/death_notices.h"
#include "format/descriptor.h"
#include "format/file_systems.h"
#include "format/liveness.h"
#include "format/nanoseconds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <time.h>

#define LASTING_FOLDER "/var/tmp"
#define FOLDER_PREFIX ".sprof-live-"
#define LINK_TO_OUTPUT "output" /* symbolic */
#define LINK_TO_STUB "stub"     /* hard, so it follows a move; only within one mount */

enum {
    ENOUGH_ROOM = 32 << 20,
    /* How long an abandoned recording waits for a copy of its stub to be read. */
    KEPT_SECONDS = 7 * 24 * 60 * 60,
    FOLDERS_KEPT_THAT_LONG = 32,
};

void live_file_name(uint64_t id, char name[LIVE_NAME_SIZE])
{
    snprintf(name, LIVE_NAME_SIZE, "%016" PRIx64 ".raw", id);
}

struct recording_header *live_file_map(int fd, int protection, size_t *size)
{
    uint64_t committed;
    struct stat status;
    if (pread(fd, &committed, sizeof committed, offsetof(struct recording_header, committed)) !=
            sizeof committed ||
        fstat(fd, &status) != 0)
        return NULL;
    *size = committed < (uint64_t)status.st_size ? committed : (uint64_t)status.st_size;
    void *mapping = *size < RECORDING_HEADER_SIZE
                        ? MAP_FAILED
                        : mmap(NULL, *size, protection, MAP_SHARED, fd, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool path_beside(const char *path, const char *name, char beside[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    return snprintf(beside, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name) <
           PATH_MAX;
}

static bool is_live_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, FOLDER_PREFIX, strlen(FOLDER_PREFIX)) == 0;
}

static void remove_with_files(int parent, const char *name)
{
    AUTO_CLOSE int folder = open_folder(parent, name);
    struct folder_listing listing = {.fd = folder};
    for (const char *entry; (entry = folder_listing_next(&listing));)
        unlinkat(folder, entry, 0);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_folder(int parent, const char *name)
{
    if (!is_live_folder(name))
        return;
    AUTO_CLOSE int folder = open_folder(parent, name);
    char notices[64] = "";
    bool elsewhere = readlinkat(folder, NOTICES_FOLDER, notices, sizeof notices - 1) > 0;
    remove_with_files(folder, elsewhere && is_live_folder(notices) ? notices : NOTICES_FOLDER);
    remove_with_files(parent, name);
}

void live_folder_remove(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    remove_folder(AT_FDCWD, folder);
}

bool stub_write(int fd, const char *path, uint64_t id)
{
    struct stub stub = {{FORMAT_MAGIC, FORMAT_VERSION, FILE_STUB}, .id = id};
    const struct iovec parts[] = {{&stub, sizeof stub}, {(char *)path, strlen(path) + 1}};
    errno = ENOSPC;
    if (pwritev(fd, parts, 2, 0) != (ssize_t)(parts[0].iov_len + parts[1].iov_len))
        return false;
    /* While the time of access stays 0, nobody has read it to make a copy. */
    futimens(fd, (struct timespec[]){{0}, {.tv_nsec = UTIME_OMIT}});
    return true;
}

int stub_open(const char *path, int flags)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOATIME | flags);
    return fd < 0 && errno == EPERM ? open(path, O_RDONLY | O_CLOEXEC | flags) : fd;
}

void live_folder_link_stub(const char *path, const char *output)
{
    char symbolic[PATH_MAX], hard[PATH_MAX];
    if (!path_beside(path, LINK_TO_OUTPUT, symbolic) || !path_beside(path, LINK_TO_STUB, hard))
        return;
    unlink(symbolic);
    unlink(hard);
    if (symlink(output, symbolic) == 0)
        linkat(AT_FDCWD, output, AT_FDCWD, hard, 0);
}

void live_folder_output(const char *path, char output[PATH_MAX])
{
    char name[PATH_MAX];
    ssize_t length =
        path_beside(path, LINK_TO_OUTPUT, name) ? readlink(name, output, PATH_MAX - 1) : 0;
    output[length > 0 ? length : 0] = '\0';
}

static bool read_stub(int fd, struct stub *stub)
{
    return pread(fd, stub, sizeof *stub, 0) == sizeof *stub && has_format_magic(stub) &&
           stub->prefix.kind == FILE_STUB;
}

static bool has_room(int fd, uint64_t size)
{
    struct statfs volume;
    return fstatfs(fd, &volume) != 0 || !volume.f_blocks ||
           volume.f_bavail * volume.f_bsize >= size;
}

static bool write_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, (const char *)bytes + done, size - done, offset + done);
        if (written <= 0)
            return false;
        done += written;
    }
    return true;
}

/* Past the limit a write would raise SIGXFSZ. */
static bool may_grow_to(int fd, uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur && has_room(fd, size);
}

/* The header goes last, so the file is a stub until it is whole. Anything else that has been put
 * in the stub's place stays, except nothing at all. */
static bool fill_stub(int fd, const struct recording_header *header, size_t size)
{
    struct stub stub;
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    bool awaits_it = status.st_size ? read_stub(fd, &stub) && stub.id == header->id
                                    : status.st_ino == header->stub_inode;
    if (!awaits_it)
        return true;
    return may_grow_to(fd, size) &&
           write_at(fd, RECORDING_HEADER_SIZE, (const char *)header + RECORDING_HEADER_SIZE,
                    size - RECORDING_HEADER_SIZE) &&
           write_at(fd, 0, header, RECORDING_HEADER_SIZE);
}

static int open_stub(int folder, const char *name)
{
    return openat(folder, name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOATIME);
}

static int reopen_stub_to_write(int fd)
{
    char own_name[32];
    snprintf(own_name, sizeof own_name, "/proc/self/fd/%d", fd);
    return open_stub(AT_FDCWD, own_name);
}

void stub_write_checkpoint(int fd, uint64_t id, const char *profile, size_t size)
{
    AUTO_CLOSE int writable = reopen_stub_to_write(fd);
    struct stub stub;
    if (!read_stub(writable, &stub) || stub.id != id)
        return;
    struct stub_checkpoint last = stub.checkpoint, next = {RECORDING_HEADER_SIZE, size};
    if (last.size && next.offset + size > last.offset)
        next.offset = last.offset + last.size;
    if (may_grow_to(writable, next.offset + size) && write_at(writable, next.offset, profile, size))
        write_at(writable, offsetof(struct stub, checkpoint), &next, sizeof next);
}

static bool may_have_been_copied(int fd, const struct stat *status)
{
    return status->st_atime != 0 ||
           (file_system_traits(fd) & (FS_NO_ACCESS_TIMES | FS_CLONES | FS_NETWORK));
}

/* Returns whether the folder can go. A recording that was abandoned may have left a stub that looks
 * like a result, and its owner may have moved or copied that. */
static bool fill_own_stub(int folder, const struct recording_header *header, size_t size,
                          bool abandoned)
{
    struct stat status;
    bool linked = fstatat(folder, LINK_TO_STUB, &status, 0) == 0;
    if (!linked &&
        (fstatat(folder, LINK_TO_OUTPUT, &status, 0) != 0 || status.st_ino != header->stub_inode))
        return false;
    AUTO_CLOSE int stub = open_stub(folder, linked ? LINK_TO_STUB : LINK_TO_OUTPUT);
    bool was_removed = linked && status.st_nlink == 1;
    return stub >= 0 && (was_removed || fill_stub(stub, header, size)) &&
           !(abandoned && may_have_been_copied(stub, &status));
}

/* `copy` is one more stub to fill, or -1. Returns whether the folder can go. */
static bool settle(int folder, int fd, int copy, bool abandoned)
{
    size_t size;
    struct recording_header *header = live_file_map(fd, PROT_READ | PROT_WRITE, &size);
    if (!header)
        return false;
    bool settled = is_current_raw(header);
    if (settled) {
        abandoned |= header->closed;
        if (!header->closed) {
            death_notices_apply(folder, header, size);
            recording_close(header);
        }
        settled = fill_own_stub(folder, header, size, abandoned);
        settled &= copy < 0 || fill_stub(copy, header, size);
    }
    munmap(header, size);
    return settled;
}

static void settle_at(char *path, int copy, bool abandoned)
{
    char *slash = strrchr(path, '/');
    AUTO_CLOSE int fd = slash ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0 || !recording_is_over(fd))
        return;
    *slash = '\0';
    AUTO_CLOSE int folder = open_folder(AT_FDCWD, path);
    if (settle(folder, fd, copy, abandoned))
        remove_folder(AT_FDCWD, path);
    *slash = '/';
}

void live_folder_settle(char *path)
{
    settle_at(path, -1, false);
}

static bool is_own(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid();
}

void live_file_note_deaths(int fd)
{
    char own_name[32], path[PATH_MAX] = "";
    snprintf(own_name, sizeof own_name, "/proc/self/fd/%d", fd);
    char *slash = readlink(own_name, path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    if (!slash)
        return;
    *slash = '\0';
    AUTO_CLOSE int folder = is_live_folder(path) ? open_folder(AT_FDCWD, path) : -1;
    if (!is_own(folder) || faccessat(folder, NOTICES_FOLDER, F_OK, 0) != 0)
        return;
    AUTO_CLOSE int writable = open(own_name, O_RDWR | O_CLOEXEC);
    size_t size;
    struct recording_header *header = live_file_map(writable, PROT_READ | PROT_WRITE, &size);
    if (!header)
        return;
    if (is_current_raw(header))
        death_notices_apply(folder, header, size);
    munmap(header, size);
}

/* A stub from elsewhere may name anything, but cannot know a recording's id. */
static int open_live_file(const char *path, uint64_t id)
{
    char name[LIVE_NAME_SIZE];
    live_file_name(id, name);
    const char *slash = strrchr(path, '/');
    struct stat status;
    struct stub start; /* a header starts as a stub does */
    if (!slash || strcmp(slash + 1, name) != 0 || lstat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0 || (pread(fd, &start, sizeof start, 0) == sizeof start && start.id == id))
        return fd;
    close(fd);
    return -1;
}

int stub_follow(int fd)
{
    if (fd < 0)
        return fd;
    struct stub stub;
    char path[PATH_MAX] = "";
    int live = read_stub(fd, &stub) && pread(fd, path, sizeof path - 1, sizeof stub) > 0
                   ? open_live_file(path, stub.id)
                   : -1;
    if (live < 0)
        return fd;
    if (is_own(live) && is_own(fd)) {
        AUTO_CLOSE int writable = reopen_stub_to_write(fd);
        settle_at(path, writable, true);
    }
    bool is_stub = read_stub(fd, &stub);
    close(is_stub ? fd : live);
    return is_stub ? live : fd;
}

static int open_live_file_in(int folder)
{
    struct folder_listing listing = {.fd = folder};
    for (const char *name; (name = folder_listing_next(&listing));)
        if (strlen(name) == LIVE_NAME_SIZE - 1 && strstr(name, ".raw"))
            return openat(folder, name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    return -1;
}

static void settle_if_abandoned(int parent, const char *name, time_t kept_seconds)
{
    AUTO_CLOSE int folder = open_folder(parent, name);
    if (!is_own(folder))
        return;
    AUTO_CLOSE int fd = open_live_file_in(folder);
    struct stat status;
    bool expired =
        fstat(fd < 0 ? folder : fd, &status) == 0 &&
        (time_t)(read_clock(CLOCK_REALTIME) / NS_PER_SECOND) - status.st_mtime > kept_seconds &&
        !recording_is_live(fd);
    if (((expired || recording_is_over(fd)) && settle(folder, fd, -1, true)) || expired)
        remove_folder(parent, name);
}

/* The more there are, as from a service that keeps crashing, the sooner they go. */
static void settle_abandoned_in(const char *path)
{
    AUTO_CLOSE int parent = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct folder_listing listing = {.fd = parent};
    time_t count = 0;
    struct stat status;
    for (const char *name; (name = folder_listing_next(&listing));)
        count += is_live_folder(name) && fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                 status.st_uid == geteuid();
    if (count == 0 || lseek(parent, 0, SEEK_SET) != 0)
        return;
    time_t crowding = 1 + count / FOLDERS_KEPT_THAT_LONG;
    for (const char *name; (name = folder_listing_next(&listing));)
        if (is_live_folder(name))
            settle_if_abandoned(parent, name, KEPT_SECONDS / crowding / crowding / crowding);
}

static uint64_t mount_of(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, STATX_MNT_ID, &status) == 0 ? status.stx_mnt_id : 0;
}

bool live_folder_may_go_before(const char *path, const char *output)
{
    char above_parent[PATH_MAX];
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    uint64_t mount = mount_of(path);
    /* A container's root, or a temporary folder that was mounted for it or for a service. */
    return mount != mount_of(output) &&
           ((file_system_traits(fd) & (FS_STACKED | FS_IN_MEMORY)) ||
            (path_beside(path, "../..", above_parent) && mount != mount_of(above_parent)));
}

/* Where a program such as tar would meet it. The root is where services run, and does not count. */
static bool is_in_working_folder(const char *folder)
{
    char working[PATH_MAX], real[PATH_MAX];
    if (!getcwd(working, sizeof working) || !working[1] || !realpath(folder, real))
        return false;
    size_t length = strlen(working);
    return strncmp(real, working, length) == 0 && (!real[length] || real[length] == '/');
}

/* The higher the worse. */
static unsigned drawbacks_of(const char *folder)
{
    enum { COPY_ON_WRITE = 1, LITTLE_ROOM = 2, IN_SIGHT = 4, NETWORK = 8 };
    AUTO_CLOSE int fd = folder[0] == '/' ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0 || access(folder, W_OK | X_OK) != 0)
        return UINT_MAX;
    unsigned traits = file_system_traits(fd);
    return (traits & FS_COPY_ON_WRITE ? COPY_ON_WRITE : 0) |
           (has_room(fd, ENOUGH_ROOM) ? 0 : LITTLE_ROOM) |
           (is_in_working_folder(folder) ? IN_SIGHT : 0) | (traits & FS_NETWORK ? NETWORK : 0);
}

static const char *choose_parent(const char *output_folder)
{
    const char *const folders[] = {getenv("TMPDIR") ?: "", LASTING_FOLDER, "/tmp", "/dev/shm",
                                   output_folder};
    const char *best = output_folder;
    unsigned least = UINT_MAX;
    for (size_t i = 0; least && i < sizeof folders / sizeof *folders; i++) {
        unsigned drawbacks = drawbacks_of(folders[i]);
        best = drawbacks < least ? folders[i] : best;
        least = drawbacks < least ? drawbacks : least;
    }
    /* The temporary folders of a container or a service may end with it, while its volumes last. */
    return mount_of(best) != mount_of(output_folder) && drawbacks_of(output_folder) <= least
               ? output_folder
               : best;
}

static bool keeps_time_of_stores(const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && !(file_system_traits(fd) & (FS_IN_MEMORY | FS_NETWORK));
}

void live_folder_expect_notices(const char *path)
{
    char name[PATH_MAX], elsewhere[] = LASTING_FOLDER "/" FOLDER_PREFIX "XXXXXX";
    if (!path_beside(path, "", name))
        return;
    if (keeps_time_of_stores(name)) {
        if (path_beside(path, NOTICES_FOLDER, name))
            mkdir(name, 0700);
    } else if (keeps_time_of_stores(LASTING_FOLDER)) {
        settle_abandoned_in(LASTING_FOLDER);
        if (path_beside(path, NOTICES_FOLDER, name) && mkdtemp(elsewhere) &&
            symlink(elsewhere, name) != 0)
            rmdir(elsewhere);
    }
}

bool live_folder_create(const char *output, uint64_t id, char path[PATH_MAX])
{
    char output_folder[PATH_MAX], name[LIVE_NAME_SIZE];
    path_beside(output, "", output_folder);
    const char *parent = choose_parent(output_folder);
    settle_abandoned_in(parent);
    errno = ENAMETOOLONG;
    size_t length = snprintf(path, PATH_MAX, "%s%s" FOLDER_PREFIX "XXXXXX", parent,
                             parent[strlen(parent) - 1] == '/' ? "" : "/");
    if (length + 1 + sizeof name > RECORDING_HEADER_SIZE - sizeof(struct stub) || !mkdtemp(path))
        return false;
    live_file_name(id, name);
    snprintf(path + length, PATH_MAX - length, "/%s", name);
    return true;
}
