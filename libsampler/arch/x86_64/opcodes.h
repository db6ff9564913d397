/* What each x86-64 opcode takes and which general registers it writes, after volume 2, appendix A
 * of Intel's manual. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum opcode_trait {
    HAS_MODRM = 1 << 0,
    HAS_IMM8 = 1 << 1,
    HAS_IMM16 = 1 << 2,
    HAS_IMM32 = 1 << 3,
    HAS_IMM_SIZED = 1 << 4, /* 16 bits after an operand-size prefix, else 32 */
    HAS_IMM64 = 1 << 5,
    WRITES_REG = 1 << 6,
    WRITES_RM = 1 << 7,
    WRITES_VVVV = 1 << 8,
    WRITES_LOW_BITS = 1 << 9, /* the register that the opcode's own low bits name */
    WRITES_BYTE = 1 << 10,
    IS_INVALID = 1 << 11, /* or not for programs */
    /* The rest is a bit for each register that is written unnamed, in DWARF's numbering. */
    IMPLIED_SHIFT = 12,
    WRITES_RAX = 1 << 12,
    WRITES_RDX = 1 << 13,
    WRITES_RCX = 1 << 14,
    WRITES_RBX = 1 << 15,
    WRITES_RSI = 1 << 16,
    WRITES_RDI = 1 << 17,
    WRITES_RBP = 1 << 18,
    WRITES_RSP = 1 << 19,
    WRITES_R11 = 1 << 23,
};

enum opcode_map { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A, MAP_XOP8 = 8, MAP_XOP9, MAP_XOP10 };

struct opcode {
    uint8_t map, byte;
    uint8_t extension; /* the reg field of the next byte, in case that is a ModRM */
    uint8_t repeat;    /* the prefix 0xf2 or 0xf3, or 0 */
    bool wide;         /* REX.W */
    bool is_vector;    /* encoded with VEX, EVEX or XOP */
};

uint32_t opcode_traits(struct opcode opcode);
