#include "arch/x86_64/cpu.h"

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    static const uint8_t in_context[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->value[i] = context->uc_mcontext.gregs[in_context[i]];
}

#define FUNCTION(name, body)                                                                       \
    __asm__(".pushsection .text\n.globl " #name "\n.hidden " #name "\n.type " #name                \
            ", @function\n" #name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " #name          \
            ", . - " #name "\n.popsection")

/* clang-format off */
FUNCTION(registers_of_caller,
         "mov %rbx, 3*8(%rdi)\n"
         "mov %rbp, 6*8(%rdi)\n"
         "lea 8(%rsp), %rax\n"
         "mov %rax, 7*8(%rdi)\n"
         "mov %r12, 12*8(%rdi)\n"
         "mov %r13, 13*8(%rdi)\n"
         "mov %r14, 14*8(%rdi)\n"
         "mov %r15, 15*8(%rdi)\n"
         "mov (%rsp), %rax\n"
         "mov %rax, 16*8(%rdi)\n"
         "ret\n");

FUNCTION(call_with_words,
         "push %rbp\n"
         ".cfi_def_cfa_offset 16\n"
         ".cfi_offset %rbp, -16\n"
         "mov %rsp, %rbp\n"
         ".cfi_def_cfa_register %rbp\n"
         "mov %rdi, %r11\n"
         "mov %rsi, %rdi\n"
         "mov %rdx, %rsi\n"
         "test $1, %cl\n" /* an odd number of words would misalign the stack */
         "jz 2f\n"
         "push %rax\n"
         "jmp 2f\n"
         "1: pushq -8(%r8, %rcx, 8)\n"
         "dec %rcx\n"
         "2: cmp $4, %rcx\n"
         "ja 1b\n"
         "mov (%r8), %rdx\n"
         "mov 8(%r8), %rcx\n"
         "mov 24(%r8), %r9\n"
         "mov 16(%r8), %r8\n"
         "call *%r11\n"
         "leave\n"
         ".cfi_def_cfa %rsp, 8\n"
         "ret\n");

FUNCTION(call_on_stack,
         "push %rbp\n"
         ".cfi_def_cfa_offset 16\n"
         ".cfi_offset %rbp, -16\n"
         "mov %rsp, %rbp\n"
         ".cfi_def_cfa_register %rbp\n"
         "mov %rdi, %rax\n"
         "mov %rsi, %rdi\n"
         "mov %rdx, %rsp\n"
         "call *%rax\n"
         "leave\n"
         ".cfi_def_cfa %rsp, 8\n"
         "ret\n");
/* clang-format on */
