/* See arch/abi.h. */
#pragma once

#include <elf.h>
#include <linux/audit.h>

#define OWN_ELF_MACHINE EM_X86_64
#define OWN_AUDIT_ARCH AUDIT_ARCH_X86_64
#define USUAL_LOADER "/lib64/ld-linux-x86-64.so.2"

/* No caller has pushed a return address, so the stack is not aligned as a function expects. */
#define PROCESS_ENTRY __attribute__((force_align_arg_pointer))

/* The first version of glibc's symbols; libc_versions.map lists the later ones that matter. */
#define OLDEST_LIBC_VERSION "GLIBC_2.2.5"
#define HAS_LIBC_BEFORE_2_17 1

/* Those that libc makes here, where newer CPUs have only the ones that end in "at". */
#define OLDER_FILE_CALLS SYS_access, SYS_open, SYS_readlink, SYS_stat

enum {
    RELOCATION_RELATIVE = R_X86_64_RELATIVE,
    RELOCATION_ABSOLUTE = R_X86_64_64,
    RELOCATION_GOT = R_X86_64_GLOB_DAT,
    RELOCATION_PLT = R_X86_64_JUMP_SLOT,
    RELOCATION_COPY = R_X86_64_COPY,
};

/* The function that an STT_GNU_IFUNC symbol stands for. */
static inline void *resolve_indirect_function(void *resolver)
{
    return ((void *(*)(void))resolver)();
}

/* Exports a function of two words that jumps to the one which `choose` picks for them. That one
 * sees the first caller's return address, which C cannot promise. */
#define EXPORT_DISPATCHER(function, choose)                                                        \
    __asm__(".pushsection .text\n.globl " #function "\n.type " #function ", @function\n" #function \
            ":\n.cfi_startproc\n"                                                                  \
            "sub $24, %rsp\n.cfi_adjust_cfa_offset 24\n"                                           \
            "mov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\n"                                                \
            "call " #choose "\n"                                                                   \
            "mov (%rsp), %rdi\nmov 8(%rsp), %rsi\n"                                                \
            "add $24, %rsp\n.cfi_adjust_cfa_offset -24\n"                                          \
            "jmp *%rax\n.cfi_endproc\n.size " #function ", . - " #function "\n.popsection")
