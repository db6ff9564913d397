/* sigaltstack as the program sees it; see handler/signal_stack.h. */
#include "capture/signals/signal_stacks.h"

#include "capture/handler/signal_stack.h"
#include "capture/linking/real.h"

enum { LEAST_STACK_ACCEPTED = 2048 }; /* the kernel's MINSIGSTKSZ, which is not libc's */

DECLARE_REAL(sigaltstack);

static uint32_t calls;

static struct thread *owner_of_real_stack(void)
{
    stack_t real;
    return REAL(sigaltstack)(NULL, &real) == 0 ? signal_stack_owner(&real) : NULL;
}

static bool runs_on_program_stack(const struct thread *thread)
{
    return thread && stack_holds(&thread->program_stack, (uintptr_t)__builtin_frame_address(0));
}

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static int set_program_stack(struct thread *owner, const stack_t *stack)
{
    if (!is_readable(stack, sizeof *stack))
        return fail_with(EFAULT);
    if (runs_on_program_stack(owner))
        return fail_with(EPERM);
    stack_t noted = {0};
    if (stack->ss_flags == 0 || stack->ss_flags == SS_ONSTACK) {
        if (stack->ss_size < LEAST_STACK_ACCEPTED)
            return fail_with(ENOMEM);
        noted = (stack_t){.ss_sp = stack->ss_sp, .ss_size = stack->ss_size};
    } else if (stack->ss_flags != SS_DISABLE && REAL(sigaltstack)(stack, NULL) != 0) {
        return -1; /* only the kernel can do SS_AUTODISARM */
    }
    signal_mask mask = hold_all_signals();
    owner->program_stack = noted;
    change_signal_mask(SIG_SETMASK, mask);
    return 0;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
    struct thread *owner = owner_of_real_stack();
    if (!owner || (stack && in_vfork_child()))
        return REAL(sigaltstack)(stack, old);
    stack_t before = owner->program_stack;
    before.ss_flags = !before.ss_size ? SS_DISABLE : runs_on_program_stack(owner) ? SS_ONSTACK : 0;
    if (stack && set_program_stack(owner, stack) != 0)
        return -1;
    /* For the kernel to say whether it can be written. */
    if (old && REAL(sigaltstack)(NULL, old) != 0)
        return -1;
    if (old)
        *old = before;
    return 0;
}

bool is_on_program_signal_stack(void)
{
    return runs_on_program_stack(this_thread.thread);
}

bool wrappers_are_active(void)
{
    /* Another library may stand in front of us, so the proof is a call that gets through. */
    uint32_t before = __atomic_load_n(&calls, __ATOMIC_RELAXED);
    ((__typeof__(sigaltstack) *)programs_symbol("sigaltstack"))(NULL, NULL);
    return __atomic_load_n(&calls, __ATOMIC_RELAXED) != before;
}
