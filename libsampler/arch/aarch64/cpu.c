#include "arch/aarch64/cpu.h"

#include "arch/aarch64/assembly.h"

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    for (int i = 0; i < STACK_POINTER; i++)
        registers->value[i] = context->uc_mcontext.regs[i];
    registers->value[STACK_POINTER] = context->uc_mcontext.sp;
    registers->value[PROGRAM_COUNTER] = context->uc_mcontext.pc;
}

#define ENTER_FRAME                                                                                \
    "stp x29, x30, [sp, -16]!\n"                                                                   \
    ".cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"                          \
    "mov x29, sp\n"                                                                                \
    ".cfi_def_cfa_register x29\n"
#define LEAVE_FRAME                                                                                \
    "mov sp, x29\n"                                                                                \
    "ldp x29, x30, [sp], 16\n"                                                                     \
    ".cfi_def_cfa sp, 0\n.cfi_restore x29\n.cfi_restore x30\n"                                     \
    "ret\n"

/* clang-format off */
FUNCTION(registers_of_caller,
         "stp x19, x20, [x0, 19*8]\n"
         "stp x21, x22, [x0, 21*8]\n"
         "stp x29, xzr, [x0, 29*8]\n"
         "mov x1, sp\n"
         "stp x1, x30, [x0, 31*8]\n"
         "ret\n");

FUNCTION(call_with_words,
         ENTER_FRAME
         "mov x16, x0\n"
         "mov x0, x1\n"
         "mov x1, x2\n"
         "sub x9, x3, 6\n"  /* the words that go on the stack */
         "add x10, x9, 1\n"
         "and x10, x10, -2\n"
         "sub sp, sp, x10, lsl 3\n"
         "add x10, x4, 6*8\n"
         "b 2f\n"
         "1: sub x9, x9, 1\n"
         "ldr x11, [x10, x9, lsl 3]\n"
         "str x11, [sp, x9, lsl 3]\n"
         "2: cbnz x9, 1b\n"
         "ldp x2, x3, [x4]\n"
         "ldp x6, x7, [x4, 32]\n"
         "ldp x4, x5, [x4, 16]\n"
         "blr x16\n"
         LEAVE_FRAME);

FUNCTION(call_on_stack,
         ENTER_FRAME
         "mov x16, x0\n"
         "mov x0, x1\n"
         "mov sp, x2\n"
         "blr x16\n"
         LEAVE_FRAME);
/* clang-format on */
