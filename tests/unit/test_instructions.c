/* The walker's decoder beside capstone, on the code of real libraries. */
#include "arch/abi.h"
#include "arch/disassembly.h"
#include "arch/instruction.h"
#include "symbols/elf/file.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <link.h>

/* The registers that a frame can depend on, in every width. */
static uint32_t frame_register_bit(unsigned name)
{
    /* clang-format off */
    switch (name) {
    case X86_REG_RSP: case X86_REG_ESP: case X86_REG_SP: case X86_REG_SPL: return 1U << RSP;
    case X86_REG_RBP: case X86_REG_EBP: case X86_REG_BP: case X86_REG_BPL: return 1U << RBP;
    case X86_REG_RBX: case X86_REG_EBX: case X86_REG_BX: case X86_REG_BL: case X86_REG_BH: return 1U << RBX;
    case X86_REG_R12: case X86_REG_R12D: case X86_REG_R12W: case X86_REG_R12B: return 1U << R12;
    case X86_REG_R15: case X86_REG_R15D: case X86_REG_R15W: case X86_REG_R15B: return 1U << R15;
    default: return 0;
    }
    /* clang-format on */
}

static bool writes_the_same(csh capstone, const cs_insn *theirs, const struct instruction *ours)
{
    cs_regs read, written;
    uint8_t read_count, written_count;
    cs_regs_access(capstone, theirs, read, &read_count, written, &written_count);
    uint32_t mask = 0;
    for (int i = 0; i < written_count; i++)
        mask |= frame_register_bit(written[i]);
    /* A call and its return leave the stack pointer as it was. capstone 4 has `test` write. */
    return instruction_ends_block(ours) || theirs->id == X86_INS_TEST ||
           mask == (ours->written & (1U << RSP | 1U << RBP | 1U << RBX | 1U << R12 | 1U << R15));
}

static void compare_on(const char *soname)
{
    struct link_map *map;
    assert_int_equal(dlinfo(dlopen(soname, RTLD_LAZY), RTLD_DI_LINKMAP, &map), 0);
    g_autoptr(ElfFile) file = elf_file_open(map->l_name);
    struct cursor code = elf_file_section(file, ".text")->stored;
    const struct disassembly *cpu = disassembly_for(OWN_ELF_MACHINE);
    csh capstone;
    assert_int_equal(cs_open(cpu->arch, cpu->mode, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *theirs = cs_malloc(capstone);
    size_t compared = 0;
    struct instruction ours;
    for (size_t at = 0; at < code.size; at += ours.length) {
        const uint8_t *bytes = code.data + at;
        size_t size = code.size - at;
        if (!instruction_decode(bytes, size, at, &ours))
            fail_msg("%s: no instruction at .text+%#zx", soname, at);
        if (!cs_disasm_iter(capstone, &bytes, &size, &(uint64_t){at}, theirs))
            continue; /* too new for it */
        const cs_x86 *detail = &theirs->detail->x86;
        bool has_target =
            ours.operation == OP_CALL || ours.operation == OP_JUMP || ours.operation == OP_BRANCH;
        if (ours.length != theirs->size || !writes_the_same(capstone, theirs, &ours) ||
            (has_target && ours.target != (uint64_t)detail->operands[0].imm))
            fail_msg("%s: .text+%#zx, %s %s", soname, at, theirs->mnemonic, theirs->op_str);
        compared++;
    }
    assert_true(compared > 50000);
    cs_free(theirs, 1);
    cs_close(&capstone);
}

static void lengths_targets_and_written_registers_are_capstones(void **state)
{
    (void)state;
    compare_on("libc.so.6");
    compare_on("libm.so.6");
    compare_on("libgmp.so.10");
    compare_on("libzstd.so.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_targets_and_written_registers_are_capstones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
