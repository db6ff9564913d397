#include "arch/common/signal_frame.h"

#include "arch/x86_64/cpu.h"

#include <sys/syscall.h>

/* Upwards: the return address, the context, the siginfo, and the vector registers. */

uintptr_t interrupted_stack_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}

bool signal_frame_is_own(const ucontext_t *context, const void *handlers_cfa)
{
    return handlers_cfa == context;
}

uintptr_t signal_frame_start(struct signal_frame frame)
{
    return (uintptr_t)frame.context - sizeof(void *);
}

void signal_context_relocate(ucontext_t *context, uintptr_t distance)
{
    fpregset_t *vectors = &context->uc_mcontext.fpregs;
    if (*vectors)
        *vectors = (fpregset_t)((uintptr_t)*vectors + distance);
}

_Static_assert(SYS_rt_sigprocmask == 14 && SIG_SETMASK == 2, "as written below");
/* clang-format off */
__asm__(".pushsection .text\n"
        ".globl signal_frame_enter\n"
        ".hidden signal_frame_enter\n"
        ".type signal_frame_enter, @function\n"
        "signal_frame_enter:\n"
        ".cfi_startproc\n"
        "lea -8(%rdx), %rsp\n"
        "mov %r8, -8(%rsp)\n"
        "mov %rdi, -16(%rsp)\n"
        "mov %rsi, %r8\n"
        "mov %rcx, %r9\n"
        "mov $14, %eax\n"
        "mov $2, %edi\n"
        "lea -8(%rsp), %rsi\n"
        "xor %edx, %edx\n"
        "mov $8, %r10d\n"
        "syscall\n"
        "mov -16(%rsp), %rdi\n"
        "mov %r8, %rsi\n"
        "lea 8(%rsp), %rdx\n"
        "jmp *%r9\n"
        ".cfi_endproc\n"
        ".size signal_frame_enter, . - signal_frame_enter\n"
        ".popsection");
/* clang-format on */
