#include "symbols/elf/jumps.h"

#include "arch/abi.h"
#include "arch/instruction.h"
#include "symbols/elf/stubs.h"

static bool is_listed(const GArray *jumps, uint64_t start, unsigned length)
{
    for (guint i = 0; i < jumps->len; i++)
        if (g_array_index(jumps, struct jump, i).address - start < length)
            return true;
    return false;
}

static struct call_target *target_at(const struct elf_file *program, const GArray *symbols,
                                     uint64_t address)
{
    struct place place = {.address = address};
    name_stubs((struct places){&place, &place + 1}, program, symbols);
    struct call_target target = {.address = address};
    if (place.is_stub) {
        if (!g_str_has_suffix(place.symbol, "@plt"))
            return NULL;
        target = (struct call_target){.name = g_strndup(place.symbol, strcspn(place.symbol, "@")),
                                      .is_external = true};
    }
    return g_memdup2(&target, sizeof target);
}

bool add_unlisted_jumps(const struct place *function, const struct elf_file *program,
                        const GArray *symbols)
{
    uint64_t start = function->address;
    if (!program || program->machine != OWN_ELF_MACHINE || function->function_address != start)
        return false;
    struct cursor code = cursor_part(elf_file_bytes_at(program, start), 0, function->function_size);
    struct instruction instruction;
    for (size_t at = 0; at < code.size; at += instruction.length) {
        if (!instruction_decode(code.data + at, code.size - at, start + at, &instruction))
            return false;
        if ((instruction.operation == OP_JUMP || instruction.operation == OP_BRANCH) &&
            instruction.target - start >= code.size &&
            !is_listed(function->jumps->list, start + at, instruction.length)) {
            struct jump jump = {start + at + 1, target_at(program, symbols, instruction.target)};
            g_array_append_val(function->jumps->list, jump);
        }
    }
    return code.size > 0;
}
