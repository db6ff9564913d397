/* Recognizes the few x86-64 instructions by which stubs and resolvers point at other code.
 *
 * Each function takes the bytes at `address`, and gives what the instruction there refers to, or 0
 * if it is another instruction. */
#pragma once

#include "symbols/elf/file.h"

/* For an instruction that ends in a 32-bit distance from its own end. */
static inline uint64_t x86_relative_target(struct span code, uint64_t address, size_t length)
{
    return code.size < length ? 0 : address + length + (int32_t)span_integer(code, length - 4, 4);
}

/* jmp *slot(%rip) */
static inline uint64_t x86_indirect_jump_slot(struct span code, uint64_t address)
{
    return span_integer(code, 0, 2) == 0x25ff ? x86_relative_target(code, address, 6) : 0;
}

/* jmp target */
static inline uint64_t x86_jump_target(struct span code, uint64_t address)
{
    return span_integer(code, 0, 1) == 0xe9 ? x86_relative_target(code, address, 5) : 0;
}

/* lea target(%rip), %register */
static inline uint64_t x86_loaded_address(struct span code, uint64_t address)
{
    const uint64_t all_but_the_register = 0xc7fffb;
    bool matches = (span_integer(code, 0, 3) & all_but_the_register) == 0x058d48;
    return matches ? x86_relative_target(code, address, 7) : 0;
}
