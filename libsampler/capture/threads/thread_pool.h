/* The memory for thread states. It comes from mmap, since threads are adopted inside malloc and
 * inside signal handlers. */
#pragma once

#include "capture/handler/thread.h"
#include "capture/threads/thread_pool_lock.h"

/* The head of the list of all states, in use or not. Walking it needs no lock. */
struct thread *thread_pool_first(void);
#define FOR_EACH_THREAD(thread)                                                                    \
    for (struct thread * (thread) = thread_pool_first(); (thread); (thread) = (thread)->pool.next) \
        if ((thread)->pool.in_use)

/* These need the lock. */
struct thread *thread_pool_take(void); /* blank, or NULL */
void thread_pool_assign(struct thread *thread, int tid);
struct thread *thread_pool_find(int tid);
void thread_pool_give_back(struct thread *thread);
uint32_t thread_pool_count(void); /* of those assigned */

/* In a fork child: frees the lock, and every state but `kept`, which is left unassigned. */
void thread_pool_reset(struct thread *kept);
