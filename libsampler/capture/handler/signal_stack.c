#include "capture/handler/signal_stack.h"

#include "arch/signal_frame.h"
#include "capture/handler/interruption.h"

enum {
    ROOMY_SIGNAL_STACK = 32 << 10, /* the frames of two signals, and a modest handler */
    SPARE_STACK_SIZE = 64 << 10,
};

bool program_knows_our_stack;

static uintptr_t top_of(const stack_t *stack)
{
    return (uintptr_t)stack->ss_sp + stack->ss_size;
}

/* Where the kernel would have pushed the frame, or 0 to leave it where it is. */
static uintptr_t proper_top(struct signal_frame frame, int flags)
{
    const stack_t *real = &frame.context->uc_stack;
    uintptr_t start = signal_frame_start(frame);
    uintptr_t interrupted = interrupted_stack_pointer(frame.context);
    if (!stack_holds(real, start) || stack_holds(real, interrupted))
        return 0;
    if (!(flags & SA_ONSTACK))
        return interrupted - RED_ZONE_BYTES;
    const struct thread *owner = signal_stack_owner(real);
    if (!owner || program_knows_our_stack)
        return 0;
    const stack_t *asked = &owner->program_stack;
    if (!asked->ss_size || stack_holds(asked, interrupted))
        return interrupted - RED_ZONE_BYTES;
    return top_of(real) - start + SIGNAL_FRAME_ALIGNMENT < asked->ss_size ? top_of(asked) : 0;
}

struct thread *thread_in_call(const ucontext_t *context)
{
    struct thread *thread = signal_stack_owner(&context->uc_stack);
    return thread && mark_is_above(&thread->calls.mark, interrupted_stack_pointer(context)) ? thread
                                                                                            : NULL;
}

signal_mask mask_at_signal(const ucontext_t *context)
{
    const struct thread *thread = thread_in_call(context);
    bool ends_wait = thread && thread->calls.mark.traits & CALL_HAS_MASK &&
                     interruption_stage(context) == CALL_FAILS &&
                     is_readable(thread->calls.wait_mask, sizeof(signal_mask));
    return mask_of(ends_wait ? thread->calls.wait_mask : &context->uc_sigmask);
}

void run_program_handler(signal_handler *handler, int flags, signal_mask mask, int signal,
                         siginfo_t *info, ucontext_t *context)
{
    struct signal_frame frame = {info, context};
    const stack_t *real = &context->uc_stack;
    uintptr_t top = proper_top(frame, flags);
    if (top) {
        frame = signal_frame_move(frame, top_of(real), top);
        signal_frame_enter(signal, frame.info, frame.context, handler, mask);
    }
    /* The program gave the kernel this stack before we had one to give. */
    if (real->ss_size && real->ss_size < ROOMY_SIGNAL_STACK)
        mask |= SIGNAL_BIT(SIGPROF);
    change_signal_mask(SIG_SETMASK, mask);
    /* The kernel passes all three arguments whatever the flags, and some handlers count on it. */
    handler(signal, info, context);
}

void signal_stack_give_back(struct thread *thread)
{
    stack_t real = {0}, asked = thread->program_stack;
    asked.ss_flags = asked.ss_size ? 0 : SS_DISABLE;
    KERNEL(SYS_sigaltstack, NULL, &real);
    if (signal_stack_owner(&real) == thread)
        KERNEL(SYS_sigaltstack, &asked, NULL);
}

void run_on_spare_stack(void (*step)(void *), void *argument)
{
    static char stack[SPARE_STACK_SIZE] __attribute__((aligned(16)));
    static bool is_taken;
    signal_mask mask = hold_all_signals();
    if (__atomic_exchange_n(&is_taken, true, __ATOMIC_ACQUIRE)) {
        step(argument);
    } else {
        call_on_stack(step, argument, stack + sizeof stack);
        __atomic_store_n(&is_taken, false, __ATOMIC_RELEASE);
    }
    change_signal_mask(SIG_SETMASK, mask);
}
