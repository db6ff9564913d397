/* Finds threads that the tick timer would measure wrongly, because they wake in step with the tick,
 * and moves them to the precise timer for as long as that lasts. A thread is moved only after a
 * trial in which it blocked nowhere but in wrappers, where the signal can be held back. */
#pragma once

#include "capture/handler/thread.h"

/* Around a wrapped call, on the thread itself. The first returns what the second takes. */
uint64_t phase_watch_before(struct thread *thread);
void phase_watch_after(struct thread *thread, uint64_t before_ns);
