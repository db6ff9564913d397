#include "symbols/kept_files.h"

#include "symbols/elf/debug_files.h"
#include "symbols/elf/process_files.h"
#include "symbols/lookup/regular_file.h"
#include "symbols/lookup/system_paths.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    LARGEST_CHEAP_COPY = 16 << 20,
    MOST_CHEAP_BYTES = 32 << 20, /* every rank of a job has a sprof of its own */
    MOST_BYTES_COPIED = 512 << 20,
    SPARE_DESCRIPTORS = 128, /* for the rest of sprof */
};

struct kept {
    char *path, *debug_path;
};

static GMutex lock;
static GHashTable *kept_modules; /* of struct kept, by key_of */
static uint64_t bytes_copied;

static char *key_of(const struct profile_module *module)
{
    if (module->kind == MODULE_ANONYMOUS)
        return g_strdup_printf("pid %d of %" PRIu64, module->pid, module->recording_id);
    return module->build_id ? g_strdup(module->build_id)
                            : g_strdup_printf("%s %" PRIu64 " %" PRIu64, module->path,
                                              module->file_size, module->file_mtime_ns);
}

/* Takes `fd`. NULL if there is none, or none to spare. */
static char *path_of_descriptor(int fd)
{
    struct rlimit limit;
    if (fd >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (rlim_t)fd + SPARE_DESCRIPTORS > limit.rlim_cur) {
        close(fd);
        return NULL;
    }
    /* /proc may belong to another pid namespace than getpid() does. */
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    return fd >= 0 && self ? g_strdup_printf("/proc/%s/fd/%d", self, fd) : NULL;
}

static uint64_t mount_of(int folder, const char *path)
{
    struct statx status = {0};
    statx(folder, path, AT_EMPTY_PATH, STATX_MNT_ID, &status);
    return status.stx_mask & STATX_MNT_ID
               ? status.stx_mnt_id
               : (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor;
}

/* An open file stops its file system from being unmounted, but sprof keeps these busy anyway. */
static bool is_on_busy_mount(int fd)
{
    uint64_t mount = mount_of(fd, "");
    return mount == mount_of(AT_FDCWD, "/") || mount == mount_of(AT_FDCWD, "/usr") ||
           mount == mount_of(AT_FDCWD, ".");
}

static int copy_into_memory(int fd, const struct stat *status)
{
    /* Even a file in memory raises SIGXFSZ past the limit. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)status->st_size > limit.rlim_cur ||
        bytes_copied + status->st_size > MOST_BYTES_COPIED)
        return -1;
    int copy = memfd_create("sprof", MFD_CLOEXEC);
    off_t done = 0;
    while (done < status->st_size && sendfile(copy, fd, &done, status->st_size - done) > 0)
        continue;
    if (done < status->st_size) {
        close(copy);
        return -1;
    }
    futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim});
    bytes_copied += done;
    return copy;
}

/* A copy is safe even from being overwritten in place, which packages never are. A large one is
 * made only of a file whose whole file system is likely to go. */
static char *keep_file(const char *path)
{
    struct stat status;
    int fd = path ? regular_file_open(path, &status) : -1;
    if (fd < 0)
        return NULL;
    bool is_cheap =
        status.st_size <= LARGEST_CHEAP_COPY && bytes_copied + status.st_size <= MOST_CHEAP_BYTES;
    bool is_busy = is_on_busy_mount(fd), has_no_path = g_str_has_prefix(path, "/proc/");
    bool copies = is_busy ? is_cheap && !is_system_path(path)
                          : is_cheap || has_no_path || g_str_has_prefix(path, "/tmp/");
    int copy = copies ? copy_into_memory(fd, &status) : -1;
    if (copy < 0 && (is_busy || has_no_path))
        return path_of_descriptor(fd);
    close(fd);
    return path_of_descriptor(copy);
}

static struct kept keep_program(const struct profile_module *module, pid_t pid)
{
    g_autofree char *path = module_file_find(module, pid);
    struct kept kept = {.path = keep_file(path)};
    if (kept.path && !g_str_equal(path, module->path)) {
        g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
        g_autofree char *debug_path = find_debug_file_under(root, module, kept.path);
        kept.debug_path = keep_file(debug_path);
    }
    return kept;
}

/* The pid that the process itself sees is the last on that line. */
static int innermost_pid(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
    char *line =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nNSpid:\t") : NULL;
    if (!line)
        return 0;
    *strchrnul(line + 1, '\n') = '\0';
    return (int)g_ascii_strtoll(strrchr(line, '\t'), NULL, 10);
}

/* The map grows, or is written only at the exit, so its folder is kept. */
static char *keep_perf_map(const struct profile_module *module, pid_t pid)
{
    int own_pid = innermost_pid(pid);
    if (!own_pid || (module->pid != pid && module->pid != own_pid))
        return NULL;
    g_autofree char *folder = g_strdup_printf("/proc/%d/root/tmp", pid);
    struct stat theirs, ours;
    if (stat(folder, &theirs) != 0)
        return NULL;
    bool is_ours =
        stat("/tmp", &ours) == 0 && theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
    g_autofree char *held = is_ours
                                ? g_strdup("/tmp")
                                : path_of_descriptor(open(folder, O_PATH | O_CLOEXEC | O_NOFOLLOW));
    return held ? g_strdup_printf("%s/perf-%d.map", held, own_pid) : NULL;
}

bool kept_files_add(const struct profile_module *module, pid_t pid)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!kept_modules)
        kept_modules = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = key_of(module);
    if (g_hash_table_contains(kept_modules, key))
        return true;
    struct kept kept = {0};
    if (module->kind == MODULE_FILE)
        kept = keep_program(module, pid);
    else if (module->kind == MODULE_ANONYMOUS)
        kept.path = keep_perf_map(module, pid);
    if (kept.path)
        g_hash_table_insert(kept_modules, g_steal_pointer(&key), g_memdup2(&kept, sizeof kept));
    return kept.path;
}

void kept_files_find(const struct profile_module *module, char **path, char **debug_path)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree char *key = key_of(module);
    const struct kept *kept = kept_modules ? g_hash_table_lookup(kept_modules, key) : NULL;
    if (!kept && kept_modules && module->kind == MODULE_ANONYMOUS) {
        g_autofree char *of_any_recording =
            key_of(&(struct profile_module){.kind = MODULE_ANONYMOUS, .pid = module->pid});
        kept = g_hash_table_lookup(kept_modules, of_any_recording);
    }
    *path = kept ? g_strdup(kept->path) : NULL;
    *debug_path = kept ? g_strdup(kept->debug_path) : NULL;
}
