/* Drives a thread's state machine (timers/machine.h): reads the clocks for it, records its samples
 * and sets its timers. Signal-safe; needs all signals blocked. */
#pragma once

#include "capture/handler/interruption.h"

/* These two need the pool's lock, and work from any thread. The precise timer is left unarmed: from
 * outside, arming it could interrupt a call in progress. False if the kernel gives no timer. */
bool timers_create(struct thread *thread, const struct plan *plan);
void timers_delete(struct thread *thread);

/* The rest run on the thread itself. This one needs its walk stack, and fills in the event's
 * place and readings. */
void timers_handle(struct thread *thread, struct timer_event event,
                   const struct interruption *where);

/* The same for an event that happens in the caller, on any stack. */
void timers_handle_here(struct thread *thread, struct timer_event event, enum thread_state state);

/* Disarms the precise timer until the next tick or wrapped call. */
void timers_park(struct thread *thread);

/* As the thread ends, accounts for the time that its samples do not stand for yet. */
void timers_settle(struct thread *thread);

/* Counts the times that the thread has blocked since the last call, as being outside wrappers. */
void timers_count_unwrapped_blocks(struct thread *thread);

static inline bool uses_precise_timer(const struct thread *thread)
{
    return thread->timers.machine.state != TIMERS_ON_TICK && thread->timers.precise != NO_TIMER;
}

static inline bool is_on_trial(const struct thread *thread)
{
    return thread->timers.machine.choice.trial == TRIAL_RUNNING && thread->timers.tick != NO_TIMER;
}
