#include "capture/threads/thread_pool.h"

#include <string.h>
#include <sys/mman.h>

enum { TID_LIMIT = 1 << 22 };

static uint32_t assigned;
static struct thread *all, *spare;
static uint8_t assigned_tids[TID_LIMIT / 8]; /* saves a search for each new thread */

struct thread *thread_pool_first(void)
{
    return __atomic_load_n(&all, __ATOMIC_ACQUIRE);
}

static struct thread *map_state(void)
{
    const size_t below = page_size() + SIGNAL_STACK_ROOM + WALK_STACK_SIZE;
    const size_t size = below + sizeof(struct thread);
    long base = KERNEL(SYS_mmap, NULL, size, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (base < 0)
        return NULL;
    /* After mlockall(MCL_FUTURE), all of it would become resident. */
    KERNEL(SYS_munlock, base, size);
    if (KERNEL(SYS_mprotect, base + page_size(), size - page_size(), PROT_READ | PROT_WRITE) != 0) {
        KERNEL(SYS_munmap, base, size);
        return NULL;
    }
    struct thread *thread = (struct thread *)(base + below);
    thread->pool.next = all;
    __atomic_store_n(&all, thread, __ATOMIC_RELEASE);
    return thread;
}

struct thread *thread_pool_take(void)
{
    struct thread *thread = spare ?: map_state();
    if (!thread)
        return NULL;
    spare = thread->pool.next_spare;
    memset(&thread->tid, 0, offsetof(struct thread, walk.frames) - offsetof(struct thread, tid));
    thread_writer_open(&thread->writer, &sampler.writer, 0, &(struct thread_block){0});
    return thread;
}

static void mark_tid(int tid, bool is_assigned)
{
    uint8_t *byte = &assigned_tids[tid % TID_LIMIT / 8], bit = 1 << tid % 8;
    *byte = is_assigned ? *byte | bit : *byte & ~bit;
}

void thread_pool_assign(struct thread *thread, int tid)
{
    thread->tid = tid;
    thread->timers.tick = thread->timers.precise = NO_TIMER;
    mark_tid(tid, true);
    assigned++;
    __atomic_store_n(&thread->pool.in_use, true, __ATOMIC_RELEASE);
}

struct thread *thread_pool_find(int tid)
{
    if (assigned_tids[tid % TID_LIMIT / 8] >> tid % 8 & 1)
        FOR_EACH_THREAD(thread) {
            if (thread->tid == tid)
                return thread;
        }
    return NULL;
}

static void unassign(struct thread *thread)
{
    if (!thread->pool.in_use)
        return;
    mark_tid(thread->tid, false);
    assigned--;
    thread->pool.in_use = false;
}

void thread_pool_give_back(struct thread *thread)
{
    unassign(thread);
    thread->pool.next_spare = spare;
    spare = thread;
}

uint32_t thread_pool_count(void)
{
    return assigned;
}

void thread_pool_reset(struct thread *kept)
{
    /* Another thread may have been anywhere in this file, but the list of all is always whole. */
    thread_pool_release_lock();
    spare = NULL;
    for (struct thread *thread = all; thread; thread = thread->pool.next)
        if (thread == kept)
            unassign(thread);
        else
            thread_pool_give_back(thread);
    assigned = 0;
}
