#include "capture/threads/tasks.h"

#include "arch/frames.h"
#include "capture/handler/sampler.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TASK_FOLDER "/proc/self/task"

bool task_is_alive(int tid)
{
    return KERNEL(SYS_tgkill, sampler.pid, tid, 0) == 0;
}

uint32_t tasks_count(void)
{
    /* The folder has a link for each thread, beyond the two of any folder. */
    struct stat folder = {0};
    return KERNEL(SYS_newfstatat, AT_FDCWD, TASK_FOLDER, &folder, 0) == 0 ? folder.st_nlink - 2 : 0;
}

void tasks_for_each(void (*visit)(int tid))
{
    static char entries[4096] __attribute__((aligned(8)));
    long folder = KERNEL(SYS_openat, AT_FDCWD, TASK_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
         size;
    if (folder < 0)
        return;
    while ((size = KERNEL(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        const struct dirent64 *entry;
        for (long at = 0; at < size; at += entry->d_reclen) {
            entry = (const struct dirent64 *)(entries + at);
            int tid = 0;
            for (const char *digit = entry->d_name; *digit >= '0' && *digit <= '9'; digit++)
                tid = tid * 10 + (*digit - '0');
            if (tid)
                visit(tid);
        }
    }
    KERNEL(SYS_close, folder);
}

/* Without its last newline; empty if it cannot be read. */
static void read_task_file(int tid, const char *name, char *text, size_t size)
{
    /* The digits go in backwards, and any slashes left before them do no harm. */
    char path[64] = TASK_FOLDER "////////////";
    char *end = path + strlen(path);
    for (char *digit = end - 1; tid > 0; tid /= 10)
        *--digit = (char)('0' + tid % 10);
    memcpy(end, name, strlen(name) + 1);
    long fd = KERNEL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = KERNEL(SYS_read, fd, text, size);
    text[length > 0 ? length - 1 : 0] = '\0';
    if (fd >= 0)
        KERNEL(SYS_close, fd);
}

void task_read_name(int tid, char name[THREAD_NAME_SIZE])
{
    read_task_file(tid, "comm", name, THREAD_NAME_SIZE);
}

static signal_mask mask_in(const char *status, const char *field)
{
    const char *line = strstr(status, field);
    return line ? strtoull(line + strlen(field), NULL, 16) : 0;
}

bool task_is_in_sampler(int tid)
{
    char status[4096];
    read_task_file(tid, "status", status, sizeof status);
    signal_mask blocked = mask_in(status, "\nSigBlk:"), pending = mask_in(status, "\nSigPnd:");
    return (blocked & LIBC_SIGNALS) == LIBC_SIGNALS || (pending & ~blocked & SIGNAL_BIT(SIGPROF));
}

long task_blocked_in(int tid, struct registers *registers)
{
    /* The call's number, its six arguments, then the two registers; or else a word, or -1. */
    char line[192] = "", *rest = line;
    uint64_t fields[9];
    read_task_file(tid, "syscall", line, sizeof line);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        fields[i] = strtoull(rest, &rest, 0);
    *registers = (struct registers){.value = {[FRAME_SP] = fields[7], [FRAME_PC] = fields[8]}};
    return fields[8] ? (long)fields[0] : -1;
}
