/* See arch/abi.h. */
#pragma once

#include <elf.h>
#include <linux/audit.h>

#define OWN_ELF_MACHINE EM_AARCH64
#define OWN_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define USUAL_LOADER "/lib/ld-linux-aarch64.so.1"

#define PROCESS_ENTRY

/* The first version of glibc's symbols; libc_versions.map lists the later ones that matter. */
#define OLDEST_LIBC_VERSION "GLIBC_2.17"
#define HAS_LIBC_BEFORE_2_17 0

/* There are only the ones that end in "at". */
#define OLDER_FILE_CALLS

enum {
    RELOCATION_RELATIVE = R_AARCH64_RELATIVE,
    RELOCATION_ABSOLUTE = R_AARCH64_ABS64,
    RELOCATION_GOT = R_AARCH64_GLOB_DAT,
    RELOCATION_PLT = R_AARCH64_JUMP_SLOT,
    RELOCATION_COPY = R_AARCH64_COPY,
};

/* The function that an STT_GNU_IFUNC symbol stands for. A resolver that is told of no features
 * picks one that runs on every CPU. */
static inline void *resolve_indirect_function(void *resolver)
{
    return ((void *(*)(uint64_t, const void *))resolver)(0, 0);
}

/* Exports a function of two words that jumps to the one which `choose` picks for them. That one
 * sees the first caller's return address, which C cannot promise. The hint is `bti c`. */
#define EXPORT_DISPATCHER(function, choose)                                                        \
    __asm__(".pushsection .text\n.balign 4\n.globl " #function "\n.type " #function                \
            ", %function\n" #function ":\n.cfi_startproc\nhint 34\n"                               \
            "stp x29, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n"                                   \
            ".cfi_offset x29, -32\n.cfi_offset x30, -24\n"                                         \
            "stp x0, x1, [sp, 16]\nbl " #choose "\nmov x16, x0\nldp x0, x1, [sp, 16]\n"            \
            "ldp x29, x30, [sp], 32\n.cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"  \
            "br x16\n.cfi_endproc\n.size " #function ", . - " #function "\n.popsection")
