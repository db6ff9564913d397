#include "unwind/opcode_filter.h"

#include "arch/frames.h"

/* A letter for each: a byte, a number of any length, or a block that starts with its size. */
static const char *operands_of(uint8_t opcode)
{
    static const char shapes[][5] = {
        [0x02] = "b",  [0x03] = "bb", [0x04] = "bbbb", [0x05] = "nn", [0x06] = "n",  [0x07] = "n",
        [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn",   [0x0d] = "n",  [0x0e] = "n",  [0x0f] = "B",
        [0x10] = "nB", [0x11] = "nn", [0x12] = "nn",   [0x13] = "n",  [0x14] = "nn", [0x15] = "nn",
        [0x16] = "nB", [0x2e] = "n",  [0x2f] = "nn"};
    if (opcode < sizeof shapes / sizeof *shapes)
        return shapes[opcode];
    return opcode >> 6 == 2 ? "n" : "";
}

static void pass_operand_byte(struct opcode_filter *filter, uint8_t byte)
{
    char kind = *filter->operands;
    if (kind == 'B' && filter->block_shift < 32) {
        filter->block_size |= (uint64_t)(byte & 0x7f) << filter->block_shift;
        filter->block_shift += 7;
    }
    if (kind != 'b' && byte & 0x80)
        return;
    filter->operands++;
    filter->next += filter->block_size;
    filter->block_size = filter->block_shift = 0;
}

uint64_t filter_opcodes(struct opcode_filter *filter, uintptr_t address, uint64_t word)
{
    while (filter->next < filter->end && filter->next - address < sizeof word) {
        if (address != filter->last_address)
            filter->last_hidden = 0;
        filter->last_address = address;
        unsigned shift = 8 * (filter->next++ - address);
        uint8_t byte = word >> shift;
        if (filter->operands && *filter->operands)
            pass_operand_byte(filter, byte);
        else if (byte == SIGNING_OPCODE)
            filter->last_hidden |= UINT64_C(0xff) << shift;
        else
            filter->operands = operands_of(byte);
    }
    return address == filter->last_address ? word & ~filter->last_hidden : word;
}
