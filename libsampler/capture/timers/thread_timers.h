/* Creates and deletes a thread's timers. From any thread, under the lock of
 * capture/threads/thread_pool.h.
 */
#pragma once

#include "capture/handler/thread.h"

/* The precise timer is left unarmed: from outside, arming it could interrupt a call in progress. */
void thread_timers_start(struct thread *thread);
void thread_timers_stop(struct thread *thread);
