/* Hides from libunwind the opcode that marks a return address as signed, which version 1.6 refuses.
 * Every return address is stripped in any case. Signal-safe. */
#pragma once

#include <stdint.h>

/* For one function's table, which is read from its start onwards in aligned words. */
struct opcode_filter {
    uintptr_t next, end;  /* the bytes that are still to be seen */
    const char *operands; /* those that the current opcode still has */
    uint64_t block_size;
    unsigned block_shift;
    uintptr_t last_address;
    uint64_t last_hidden;
};

/* The word at that address, with DW_CFA_nop in place of the opcode. */
uint64_t filter_opcodes(struct opcode_filter *filter, uintptr_t address, uint64_t word);
