/* How capstone lists each CPU's code. A profile may come from another CPU than this one. */
#pragma once

#define CAPSTONE_AARCH64_COMPAT_HEADER /* capstone 6 then keeps the name ARM64 */
#include <capstone/capstone.h>
#include <elf.h>

struct disassembly {
    unsigned machine; /* as in an ELF header */
    cs_arch arch;
    cs_mode mode;
    cs_opt_value syntax;
    /* How the listing of a jump or call starts. A direct one ends with its target. */
    const char *branches[8];
};

/* NULL for a machine that is not known. */
static inline const struct disassembly *disassembly_for(unsigned machine)
{
    static const struct disassembly known[] = {
        {EM_X86_64, CS_ARCH_X86, CS_MODE_64, CS_OPT_SYNTAX_ATT, {"j", "call", "bnd ", "loop"}},
        {EM_AARCH64,
         CS_ARCH_ARM64,
         CS_MODE_ARM,
         CS_OPT_SYNTAX_DEFAULT,
         {"b ", "bl ", "b.", "cb", "tb"}},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].machine == machine)
            return &known[i];
    return NULL;
}
