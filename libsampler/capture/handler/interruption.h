/* What our signal has interrupted, and the repair of a system call that it has cut short.
 * Signal-safe; needs all signals blocked. */
#pragma once

#include "arch/calls.h"
#include "capture/handler/thread.h"

struct interruption {
    struct registers registers; /* of the code that a sample belongs to */
    enum timer_place place;
    enum thread_state wait_state; /* how to show any time for which it was blocked there */
    enum sample_mode mode;
    bool exposed; /* it was in a call that nothing guards */
};

/* Also has the call carried on, by its wrapper or by the kernel, if that is known to be safe.
 * Needs the thread's walk stack. */
struct interruption interruption_read(struct thread *thread, ucontext_t *context, bool from_tick);

/* When two signals end a call, the flags of the first decide whether it restarts, and ours comes
 * first. This lets the program's decide, so it must be the last thing that the handler does. */
void interruption_yield(struct thread *thread, ucontext_t *context);

/* How a signal seems to have found the thread. Works with any mask. */
enum call_stage interruption_stage(const ucontext_t *context);

/* Just before one of the program's handlers runs, with any mask: keeps an open call that its signal
 * ends from being carried on. */
void interruption_by_program(int signal, ucontext_t *context);

/* Turns a restart into EINTR, as for a handler without SA_RESTART. */
void interruption_fail_call(ucontext_t *context);

/* STATE_RUNNING for a call that is not known to block. */
enum thread_state state_in_system_call(long number);
