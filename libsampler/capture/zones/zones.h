/* What the rest of the sampler tells the zones. The macros' entry points are in sprof.h.
 *
 * A zone takes no lock, and once its path and histogram have room it makes no system call. */
#pragma once

#include "capture/handler/thread.h"

/* Points the macros at the pause word that they go by. For whenever sampler.writer.recording or
 * threads_in_bench has changed. */
void zones_update_gate(void);

/* Under the lock of the threads, before the thread's record is ended. Its zones stay with its
 * state, and serve the next thread that gets that. */
void zones_thread_end(struct thread *thread);

/* In a fork child, for the thread that lives on, once it has its new record. Its open zones still
 * mark samples, but only the parent times them. */
void zones_after_fork(struct thread *thread);
/* In a fork child, for every other state. */
void zones_discard(struct thread *thread);
