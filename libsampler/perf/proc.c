#include "perf/proc.h"

#include "format/descriptor.h"
#include "format/nanoseconds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

char *proc_read(int pid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, NULL) ? g_steal_pointer(&text) : NULL;
}

static int number_at(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static GArray *numbers_in_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GArray *numbers = g_array_new(false, false, sizeof(int));
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_ascii_isdigit(*name))
            g_array_append_vals(numbers, &(int){number_at(name)}, 1);
    return numbers;
}

GArray *proc_threads(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    return numbers_in_folder(path);
}

GArray *proc_processes(void)
{
    return numbers_in_folder("/proc");
}

int proc_process_of(int tid)
{
    g_autofree char *status = proc_read(tid, "status", NULL);
    const char *line = status ? strstr(status, "\nTgid:") : NULL;
    return line ? number_at(line + strlen("\nTgid:")) : 0;
}

int proc_living_thread(int pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    struct proc_stat stat;
    for (guint i = 0; i < tids->len; i++)
        if (proc_read_stat(pid, g_array_index(tids, int, i), &stat) &&
            !proc_state_is_dead(stat.state))
            return g_array_index(tids, int, i);
    return 0;
}

bool proc_read_stat(int pid, int tid, struct proc_stat *stat)
{
    /* Fields are numbered as in proc(5). */
    enum { PARENT = 4, FLAGS = 9, MINOR = 10, MAJOR = 12, USER = 14, SYSTEM = 15, START = 22 };
    enum { STACK = 28, KERNEL_THREAD = 0x00200000 };
    g_autofree char *file = tid ? g_strdup_printf("task/%d/stat", tid) : g_strdup("stat");
    g_autofree char *text = proc_read(pid, file, NULL);
    /* The name may hold anything, brackets too. */
    char *name = text ? strchr(text, '(') : NULL, *rest = name ? strrchr(name, ')') : NULL;
    if (!rest || strlen(rest) < strlen(") S "))
        return false;
    *rest = '\0';
    *stat = (struct proc_stat){.state = rest[2]};
    g_strlcpy(stat->name, name + 1, sizeof stat->name);
    uint64_t fields[STACK + 1], tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
    rest += strlen(") S");
    for (int i = PARENT; i <= STACK; i++)
        fields[i] = g_ascii_strtoull(rest, &rest, 10);
    stat->parent = (int)fields[PARENT];
    stat->is_kernel_thread = fields[FLAGS] & KERNEL_THREAD;
    stat->minor_faults = fields[MINOR];
    stat->major_faults = fields[MAJOR];
    stat->user_ns = fields[USER] * tick_ns;
    stat->system_ns = fields[SYSTEM] * tick_ns;
    stat->start_ns = fields[START] * tick_ns;
    stat->initial_stack_pointer = fields[STACK];
    return true;
}

bool proc_next_mapping(char **text, struct mapping *mapping)
{
    for (char *line; (line = strsep(text, "\n"));) {
        unsigned major = 0, minor = 0;
        int path_at = 0;
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
               &mapping->start, &mapping->end, mapping->permissions, &mapping->offset, &major,
               &minor, &mapping->inode, &path_at);
        mapping->device = makedev(major, minor);
        mapping->path = line + path_at;
        if (path_at > 0)
            return true;
    }
    return false;
}

/* Takes `handle`, an O_PATH descriptor. Merely opening a device can disturb it, so the file is
 * judged first. Devices are not compared: overlayfs and btrfs give stat another than they give
 * mappings. */
static int open_if_mapped(int handle, const struct mapping *mapping, int flags)
{
    AUTO_CLOSE int owned = handle;
    struct stat status;
    if (owned < 0 || fstat(owned, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_ino != mapping->inode)
        return -1;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", owned);
    return open(path, flags | O_CLOEXEC | O_NONBLOCK);
}

int proc_open_mapped_file(int tid, int root, const struct mapping *mapping, int flags)
{
    /* The first way needs privileges, but reaches a file that has no name. The second reaches into
     * containers, the third is for a chroot, and the last for a program that was upgraded. */
    g_autofree char *by_range = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                                                mapping->start, mapping->end);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", tid);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = open_if_mapped(open(by_range, O_PATH | O_CLOEXEC), mapping, flags);
    if (fd < 0)
        fd = open_if_mapped((int)syscall(SYS_openat2, root, mapping->path, &how, sizeof how),
                            mapping, flags);
    if (fd < 0)
        fd = open_if_mapped(open(mapping->path, O_PATH | O_CLOEXEC), mapping, flags);
    return fd >= 0 ? fd : open_if_mapped(open(program, O_PATH | O_CLOEXEC), mapping, flags);
}

int proc_open_root(int tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root", tid);
    return open(path, O_PATH | O_CLOEXEC);
}

bool proc_cpu_time(int pid, uint64_t *cpu_ns)
{
    clockid_t clock;
    struct timespec now;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &now) != 0)
        return false;
    *cpu_ns = nanoseconds_of(now);
    return true;
}

int kernel_setting(const char *name, int fallback)
{
    g_autofree char *path = g_strconcat("/proc/sys/kernel/", name, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? number_at(text) : fallback;
}
