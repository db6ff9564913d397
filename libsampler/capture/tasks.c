#include "capture/tasks.h"

#include "capture/handler/sampler.h"

#include <dirent.h>
#include <fcntl.h>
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
    return KERNEL(SYS_stat, TASK_FOLDER, &folder) == 0 ? folder.st_nlink - 2 : 0;
}

void tasks_for_each(void (*visit)(int tid))
{
    static char entries[4096] __attribute__((aligned(8)));
    long folder = KERNEL(SYS_open, TASK_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC), size;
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

void task_read_name(int tid, char name[THREAD_NAME_SIZE])
{
    /* The digits go in backwards, and any slashes left before them do no harm. */
    char path[] = TASK_FOLDER "////////////comm";
    for (char *digit = path + sizeof path - sizeof "/comm"; tid > 0; tid /= 10)
        *--digit = (char)('0' + tid % 10);
    long fd = KERNEL(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    long length = KERNEL(SYS_read, fd, name, THREAD_NAME_SIZE);
    if (length > 0)
        name[length - 1] = '\0';
    KERNEL(SYS_close, fd);
}
