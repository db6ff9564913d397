#include "capture/process/exit_notice.h"

#include "capture/handler/thread.h"
#include "format/death_notices.h"
#include "format/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE = RECORDING_HEADER_SIZE };
_Static_assert(PROCESS_DIED == FUTEX_OWNER_DIED, "the kernel writes it");

/* The notice's page, and a private one. A fork child inherits them, and maps its own notice. */
static char *pages;
static char path[PATH_MAX + 64]; /* empty unless there is a notice */

void exit_notice_for_child(int pid)
{
    if (pid > 0 && KERNEL(SYS_kill, pid, 0) == -ESRCH)
        writer_add_launch(&sampler.writer, sampler.process, pid, monotonic_ns(), NULL, 0);
}

static bool map_notice(recording_ref process)
{
    struct rlimit limit = {0};
    KERNEL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    long fd = limit.rlim_cur < PAGE
                  ? -1
                  : KERNEL(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    const struct death_notice notice = {KERNEL(SYS_gettid), process};
    /* A time of 0 shows a file system on which the mark sets none. */
    bool mapped =
        KERNEL(SYS_pwrite64, fd, &notice, sizeof notice, NOTICE_OFFSET) > 0 &&
        KERNEL(SYS_utimensat, fd, NULL, (struct timespec[2]){0}, 0) == 0 &&
        KERNEL(SYS_mmap, pages, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) >= 0;
    KERNEL(SYS_close, fd);
    return mapped;
}

/* When a thread dies, the kernel marks each robust mutex that it holds. The notice poses as the
 * futex of one. Nothing else touches its page, so the mark takes a write fault, and those set the
 * file's time. The links of the list, which glibc does write, fall on the next page. */
void exit_notice_arm(const char *live_path, recording_ref process)
{
    struct robust_list_head *head = NULL;
    size_t size;
    path[0] = '\0';
    if (page_size() != PAGE || KERNEL(SYS_get_robust_list, 0, &head, &size) != 0 || !head ||
        head->list.next != &head->list ||
        -head->futex_offset < (long)(sizeof(struct death_notice) + sizeof(void *)))
        return;
    long fresh = pages ? (long)pages
                       : KERNEL(SYS_mmap, NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh < 0)
        return;
    pages = (char *)fresh;
    /* An exec takes over the notice of the image before. */
    snprintf(path, sizeof path, "%.*s/" NOTICES_FOLDER "/%" PRIu64 "-%d",
             (int)(strrchr(live_path, '/') - live_path), live_path, own_pid_namespace(),
             sampler.pid);
    if (!map_notice(process))
        return;
    struct robust_list *entry = (struct robust_list *)(pages + NOTICE_OFFSET - head->futex_offset);
    entry->next = &head->list;
    head->list.next = entry;
}

void exit_notice_disarm(void)
{
    if (path[0])
        KERNEL(SYS_unlinkat, AT_FDCWD, path, 0);
}
