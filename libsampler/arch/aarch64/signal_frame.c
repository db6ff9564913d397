#include "arch/common/signal_frame.h"

#include "arch/aarch64/assembly.h"
#include "arch/aarch64/frames.h"

/* Upwards: the siginfo, the context with its records, any that did not fit, and a frame record. */

uintptr_t interrupted_stack_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

bool signal_frame_is_own(const ucontext_t *context, const void *handlers_cfa)
{
#ifdef __clang__
    /* It gives the handler's frame record instead, above which lie only saved registers. */
    const uint64_t *record = handlers_cfa;
    return (uintptr_t)context - sizeof(siginfo_t) - (uintptr_t)record <= 12 * sizeof *record &&
           code_returns_from_signal((const uint8_t *)unsigned_address(record[1]));
#else
    return (uintptr_t)handlers_cfa + sizeof(siginfo_t) == (uintptr_t)context;
#endif
}

uintptr_t signal_frame_start(struct signal_frame frame)
{
    return (uintptr_t)frame.context - sizeof(siginfo_t);
}

void signal_context_relocate(ucontext_t *context, uintptr_t distance)
{
    /* Long vectors lie outside the context, and a record points to them. */
    for (struct _aarch64_ctx *record = (void *)context->uc_mcontext.__reserved; record->size;
         record = (void *)((char *)record + record->size))
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += distance;
}

_Static_assert(SYS_rt_sigprocmask == 135 && SYS_rt_sigreturn == 139 && SIG_SETMASK == 2 &&
                   SIGNAL_REGISTERS_OFFSET + 8 * X29 == 544,
               "as written below");
/* clang-format off */
FUNCTION(signal_frame_enter,
         "sub sp, x2, 128\n"
         "add x29, sp, 544\n" /* the interrupted x29 and x30 make a frame record */
         "adr x30, return_from_signal\n"
         "str x4, [sp, -8]\n" /* safe, since signals are blocked until it has been read */
         "mov x9, x0\n"
         "mov x10, x1\n"
         "mov x16, x3\n"
         "mov x8, 135\n"
         "mov x0, 2\n"
         "sub x1, sp, 8\n"
         "mov x2, 0\n"
         "mov x3, 8\n"
         "svc 0\n"
         "mov x0, x9\n"
         "mov x1, x10\n"
         "add x2, sp, 128\n"
         "br x16\n");

/* As in the vDSO: unwinders know these two instructions, provided that no table covers the nop. */
__asm__(".pushsection .text\n"
        "nop\n"
        "return_from_signal:\n"
        "mov x8, 139\n"
        "svc 0\n"
        "brk 0\n"
        ".popsection");
/* clang-format on */
