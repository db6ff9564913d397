/* On the tick timer, a thread that lives for a tick or two gets far more or less than its time, and
 * on a shared core it may never meet one. What the threads of one start routine were owed when they
 * ended corrects the first sample of the next, so that together they get their true time.
 * Signal-safe; on the thread itself. */
#pragma once

#include "capture/handler/thread.h"

/* What to add to the weight of the thread's first sample. */
int64_t brief_threads_draw(const struct thread *thread);

void brief_threads_settle(struct thread *thread);
