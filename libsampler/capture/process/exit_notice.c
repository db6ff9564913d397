#include "capture/process/exit_notice.h"

#include "capture/handler/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum { PAGE = RECORDING_HEADER_SIZE };
_Static_assert(PROCESS_DIED == FUTEX_OWNER_DIED, "the kernel writes it");

static char *watched_page;
static struct robust_list *pending;

void death_note_child(int pid)
{
    if (pid > 0 && KERNEL(SYS_kill, pid, 0) == -ESRCH)
        writer_add_launch(&sampler.writer, sampler.process, pid, monotonic_ns(), NULL, 0);
}

/* When a thread dies, the kernel marks the futex that it was about to lock, if that holds its id.
 * Ours is seen through a second mapping that nothing else touches, so the mark takes a write fault,
 * and those set the file's time. glibc only ever overwrites the field that points to it. */
void death_watch_begin(struct process_block *record)
{
    struct robust_list_head *head = NULL;
    size_t size;
    watched_page = NULL; /* a fork child has not inherited it */
    if (KERNEL(SYS_get_robust_list, 0, &head, &size) != 0 || !head ||
        (head->list_op_pending && head->list_op_pending != pending))
        return;
    head->list_op_pending = NULL;
    uintptr_t word = (uintptr_t)&record->block.death;
    long page = KERNEL(SYS_mremap, word - word % PAGE, 0, PAGE, MREMAP_MAYMOVE);
    if (page < 0)
        return;
    watched_page = (char *)page;
    KERNEL(SYS_madvise, page, PAGE, MADV_DONTFORK);
    record->block.death = KERNEL(SYS_gettid);
    pending = (struct robust_list *)(page + word % PAGE - head->futex_offset);
    head->list_op_pending = pending;
}

void death_watch_end(void)
{
    /* The addresses stay taken, so that the kernel's mark can land on nothing of the program's. */
    if (watched_page)
        KERNEL(SYS_mmap, watched_page, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1);
}
