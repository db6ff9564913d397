/* Moves a thread that never blocks between the two timers, as handler/lockstep.h advises. */
#pragma once

#include "capture/handler/thread.h"

/* In the handler, after it has taken a sample with either timer. */
void off_tick_after_sample(struct thread *thread, const ucontext_t *context);
