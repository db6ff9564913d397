/* Alternate signal stacks as the program sees them.
 *
 * The kernel is given ours, so that our signal never lands on a stack that is small or stale. What
 * the program asks for is only noted, in thread->program_stack, and each of its handlers that
 * arrives on ours is moved to where it would have run. Signal-safe. */
#pragma once

#include "capture/handler/thread.h"

/* Go asks the kernel for the alternate stack, and insists that its handlers run on that one. */
extern bool program_knows_our_stack __attribute__((visibility("hidden")));

/* The thread whose signal stack that is, or NULL if it is none of ours. */
static inline struct thread *signal_stack_owner(const stack_t *stack)
{
    bool is_ours = stack->ss_size == SIGNAL_STACK_SIZE && (uintptr_t)stack->ss_sp % PAGE_BYTES == 0;
    return is_ours ? (struct thread *)((char *)stack->ss_sp + SIGNAL_STACK_ROOM + WALK_STACK_SIZE)
                   : NULL;
}

static inline bool stack_holds(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

typedef void signal_handler(int signal, siginfo_t *info, void *context);

/* The thread, if the signal found it in a wrapped call; or NULL. */
struct thread *thread_in_call(const ucontext_t *context);

/* The mask that was in force when the signal came. For a call that waits under one of its own, the
 * context has the one to go back to. */
signal_mask mask_at_signal(const ucontext_t *context);

/* From a handler that the kernel has entered with all signals blocked: runs one of the program's
 * under `mask`, on the stack that its flags ask for. If that is another, this does not return. */
void run_program_handler(signal_handler *handler, int flags, signal_mask mask, int signal,
                         siginfo_t *info, ucontext_t *context);

/* If the calling thread is on that state's stack, gives the kernel the program's instead. */
void signal_stack_give_back(struct thread *thread);

/* Runs a step that needs much stack, with signals blocked, since the caller may be a handler on a
 * small one. */
void run_on_spare_stack(void (*step)(void *), void *argument);
