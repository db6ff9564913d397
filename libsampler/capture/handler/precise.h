/* The precise timer: a one-shot POSIX timer on the monotonic clock, armed for what remains until a
 * jittered deadline. The deadline is in the thread's CPU time, or in wall mode in active time.
 *
 * Its signal can interrupt a system call, so wrappers hold it back. A thread that it finds blocked
 * elsewhere has its call restarted, and is soon parked: left to the tick timer, which hands it back
 * when it runs again. Signal-safe; everything runs on the thread itself, with SIGPROF blocked. */
#pragma once

#include "capture/handler/interrupted_call.h"
#include "capture/handler/thread.h"

/* Under the pool's lock, from any thread. The timer is left unarmed. False if there is none. */
bool precise_add_timer(struct thread *thread);

/* Both arm the timer of a thread that has just been given it. The second goes on from where the
 * tick timer's samples end, so its first sample makes up for any ticks that were missed. */
void precise_start(struct thread *thread);
void precise_take_over(struct thread *thread);

/* From another thread, before this one has timers: it has been found blocked there. */
void precise_adopt_wait(struct thread *thread, struct stack stack, enum thread_state state);

/* Disarms the timer until the next tick or wrapper. */
void precise_park(struct thread *thread);

/* Both move a thread back to the tick timer alone: at any time, or just after a sample. */
void precise_abandon(struct thread *thread);
void precise_hand_back(struct thread *thread);

/* These need all signals blocked, and those that take registers need the thread's walk stack. */
void precise_on_signal(struct thread *thread, ucontext_t *context, bool from_tick_timer,
                       struct interrupted_call call);
struct wait precise_begin_wait(struct thread *thread, struct registers *registers,
                               enum thread_state state);
void precise_end_wait(struct thread *thread, const struct wait *wait);
/* After a wrapped call, for a thread that is parked or whose timer was set aside. */
void precise_resume(struct thread *thread, struct registers *registers);
