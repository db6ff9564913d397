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

static bool is_inside(const GArray *parts, uint64_t address)
{
    for (guint i = 0; i < parts->len; i++) {
        const struct code_part *part = &g_array_index(parts, struct code_part, i);
        if (address >= part->start && address < part->end)
            return true;
    }
    return false;
}

/* A switch jumps to a sum, or through a table at a fixed address. Arm's decoder marks no sums. */
static bool leaves_by_pointer(const struct instruction *jump, uint32_t sums)
{
    if (jump->operation == OP_JUMP_REGISTER)
        return !HAS_LINK_REGISTER && jump->source < 32 && !(sums >> jump->source & 1);
    return jump->operation == OP_JUMP_SLOT ||
           (jump->operation == OP_JUMP_MEMORY && jump->source != NO_REGISTER);
}

static bool add_jumps_in(struct code_part part, struct jumps *jumps, const struct elf_file *program,
                         const GArray *symbols)
{
    struct cursor code =
        cursor_part(elf_file_bytes_at(program, part.start), 0, part.end - part.start);
    uint32_t sums = 0; /* a bit for each register that holds one */
    struct instruction next;
    for (size_t at = 0; at < code.size; at += next.length) {
        uint64_t address = part.start + at;
        if (!instruction_decode(code.data + at, code.size - at, address, &next))
            return false;
        bool is_direct = next.operation == OP_JUMP || next.operation == OP_BRANCH;
        if ((is_direct ? !is_inside(jumps->parts, next.target) : leaves_by_pointer(&next, sums)) &&
            !is_listed(jumps->list, address, next.length)) {
            struct jump jump = {address + 1,
                                is_direct ? target_at(program, symbols, next.target) : NULL};
            g_array_append_val(jumps->list, jump);
        }
        sums = next.operation == OP_SUM ? sums | next.written : sums & ~next.written;
    }
    return code.size > 0;
}

bool add_unlisted_jumps(struct jumps *jumps, const struct elf_file *program, const GArray *symbols)
{
    bool is_read = program && program->machine == OWN_ELF_MACHINE;
    for (guint i = 0; is_read && i < jumps->parts->len; i++)
        is_read =
            add_jumps_in(g_array_index(jumps->parts, struct code_part, i), jumps, program, symbols);
    return is_read;
}
