/* The tick timer: a POSIX timer on the thread's CPU clock. The kernel looks at it on each tick and
 * sends the signal on the way back to user mode, so it never interrupts a system call. It cannot
 * go faster than the tick, and is blind to a thread that sleeps through every tick. Signal-safe. */
#pragma once

#include "capture/handler/thread.h"

/* From any thread. Its samples stand for the CPU time that begins `after_ns` from now. */
void tick_arm(struct thread *thread, uint64_t after_ns);

/* As the thread ends, accounts for the CPU time that its samples do not stand for. */
void tick_settle(struct thread *thread);

void tick_on_signal(struct thread *thread, const ucontext_t *context, int overruns);
