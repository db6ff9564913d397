/* SIGPROF as the program sees it. Ours is always the real handler, and the signal is kept out of
 * the real masks; what the program asked for is kept here, and applies to every SIGPROF that our
 * timers did not send. Signal-safe. */
#pragma once

#include "capture/handler/thread.h"

/* Setting needs all signals blocked. */
struct sigaction program_action(void);
void set_program_action(const struct sigaction *action);
bool program_handles_sigprof(void);

/* `real_mask` is the thread's. The belief ends when the mask has changed behind our back, by a raw
 * system call or a siglongjmp. */
static inline bool program_blocks_sigprof(signal_mask real_mask)
{
    signal_mask believed = this_thread.blocked_with_sigprof;
    return believed && !(believed & ~real_mask & ~SIGNAL_BIT(SIGPROF));
}

/* The program has set this mask, whether or not SIGPROF is in it. */
static inline void note_program_mask(signal_mask mask)
{
    const signal_mask unblockable = SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | LIBC_SIGNALS;
    this_thread.blocked_with_sigprof = mask & SIGNAL_BIT(SIGPROF) ? mask & ~unblockable : 0;
}

/* Sets the real disposition to SIG_DFL or SIG_IGN. */
void set_real_disposition(void (*disposition)(int));

/* If the program believes SIGPROF to be blocked, has that come true when the handler returns. */
bool make_block_real(ucontext_t *context);

/* Makes a SIGPROF of the program's pending again, for this thread or the process as before. */
void send_again(siginfo_t *info);

void deliver_to_program(siginfo_t *info, ucontext_t *context);
