#include "arch/x86_64/opcodes.h"

enum { TO_REG = HAS_MODRM | WRITES_REG, TO_RM = HAS_MODRM | WRITES_RM };

/* add, or, adc, sbb, and, sub, xor and cmp, in six forms each. */
static uint32_t arithmetic_traits(uint8_t byte)
{
    static const uint32_t forms[8] = {TO_RM | WRITES_BYTE,
                                      TO_RM,
                                      TO_REG | WRITES_BYTE,
                                      TO_REG,
                                      HAS_IMM8 | WRITES_RAX,
                                      HAS_IMM_SIZED | WRITES_RAX,
                                      IS_INVALID,
                                      IS_INVALID};
    bool compares = byte >= 0x38;
    return forms[byte % 8] & ~(compares ? WRITES_RM | WRITES_REG | WRITES_RAX : 0);
}

/* clang-format off */
static uint32_t plain_traits(struct opcode opcode)
{
    /* Of a pair of opcodes, the even one works on bytes. */
    const bool on_bytes = opcode.byte % 2 == 0;
    const uint32_t size = on_bytes ? WRITES_BYTE : 0, immediate = on_bytes ? HAS_IMM8 : HAS_IMM_SIZED;
    const uint32_t unless_compare = opcode.extension == 7 ? HAS_MODRM : TO_RM;
    switch (opcode.byte) {
    case 0x00 ... 0x3f: return arithmetic_traits(opcode.byte);
    case 0x50 ... 0x57: case 0x9c: case 0x9d: return WRITES_RSP;
    case 0x58 ... 0x5f: return WRITES_RSP | WRITES_LOW_BITS;
    case 0x63: case 0x8d: return TO_REG;
    case 0x68: return HAS_IMM_SIZED | WRITES_RSP;
    case 0x69: return TO_REG | HAS_IMM_SIZED;
    case 0x6a: return HAS_IMM8 | WRITES_RSP;
    case 0x6b: return TO_REG | HAS_IMM8;
    case 0x70 ... 0x7f: case 0xa8: case 0xcd: case 0xe3: case 0xeb: return HAS_IMM8;
    case 0x80: case 0x81: return unless_compare | size | immediate;
    case 0x83: return unless_compare | HAS_IMM8;
    case 0x84: case 0x85: case 0x8e: case 0xd8 ... 0xde: return HAS_MODRM;
    case 0x86: case 0x87: return TO_RM | TO_REG | size;
    case 0x88: case 0x89: case 0xd0 ... 0xd3: case 0xfe: return TO_RM | size;
    case 0x8a: case 0x8b: return TO_REG | size;
    case 0x8c: return TO_RM;
    case 0x8f: return TO_RM | WRITES_RSP;
    case 0x90 ... 0x97: return WRITES_LOW_BITS | WRITES_RAX;
    case 0x98: case 0x9f: case 0xd7: return WRITES_RAX;
    case 0x99: return WRITES_RDX;
    case 0x9b: case 0x9e: case 0xc3: case 0xcc: case 0xf4: case 0xf5: case 0xf8: case 0xf9:
    case 0xfc: case 0xfd: return 0;
    case 0xa0 ... 0xa3: return HAS_IMM64 | WRITES_RAX;
    case 0xa4 ... 0xa7: case 0xaa ... 0xaf: return WRITES_RAX | WRITES_RCX | WRITES_RSI | WRITES_RDI;
    case 0xa9: return HAS_IMM_SIZED;
    case 0xb0 ... 0xb7: return WRITES_LOW_BITS | WRITES_BYTE | HAS_IMM8;
    case 0xb8 ... 0xbf: return WRITES_LOW_BITS | (opcode.wide ? HAS_IMM64 : HAS_IMM_SIZED);
    case 0xc0: case 0xc1: return TO_RM | size | HAS_IMM8;
    case 0xc2: return HAS_IMM16;
    case 0xc6: case 0xc7: return TO_RM | size | immediate;
    case 0xc8: return HAS_IMM16 | HAS_IMM8 | WRITES_RSP | WRITES_RBP;
    case 0xc9: return WRITES_RSP | WRITES_RBP;
    case 0xdf: return HAS_MODRM | WRITES_RAX;
    case 0xe0 ... 0xe2: return HAS_IMM8 | WRITES_RCX;
    case 0xe8: return HAS_IMM32 | WRITES_RAX;
    case 0xe9: return HAS_IMM32;
    case 0xf6: case 0xf7:
        return opcode.extension < 2 ? HAS_MODRM | immediate
             : opcode.extension < 4 ? TO_RM | size : HAS_MODRM | WRITES_RAX | WRITES_RDX;
    case 0xff:
        return opcode.extension < 2 ? TO_RM
             : opcode.extension == 2 ? HAS_MODRM | WRITES_RAX
             : opcode.extension == 4 ? HAS_MODRM
             : opcode.extension == 6 ? HAS_MODRM | WRITES_RSP : IS_INVALID;
    default: return IS_INVALID;
    }
}

static uint32_t traits_after_0f(struct opcode opcode)
{
    switch (opcode.byte) {
    case 0x00: case 0xa5: case 0xab: case 0xad: case 0xb3: case 0xbb: return TO_RM;
    case 0x01: return HAS_MODRM | WRITES_RAX | WRITES_RCX | WRITES_RDX;
    case 0x02: case 0x03: case 0x50: case 0xaf: case 0xb2: case 0xb4 ... 0xb8: case 0xbc ... 0xbf:
    case 0xd7: return TO_REG;
    case 0x04: case 0x06 ... 0x0a: case 0x0c: case 0x20 ... 0x27: case 0x30: case 0x32:
    case 0x34 ... 0x3f: case 0xaa: return IS_INVALID;
    case 0x05: return WRITES_RAX | WRITES_RCX | WRITES_R11;
    case 0x0b: case 0x0e: case 0x77: return 0;
    case 0x0f: case 0x70 ... 0x73: case 0xc2: case 0xc4: case 0xc6: return HAS_MODRM | HAS_IMM8;
    case 0x1e: return opcode.repeat && opcode.extension == 1 ? TO_RM : HAS_MODRM;
    case 0x2c: case 0x2d: case 0x78: case 0x79: return opcode.repeat ? TO_REG : HAS_MODRM;
    case 0x31: case 0x33: return WRITES_RAX | WRITES_RDX;
    case 0x40 ... 0x4f: return opcode.is_vector ? HAS_MODRM : TO_REG;
    case 0x7e: return opcode.repeat ? HAS_MODRM : TO_RM;
    case 0x80 ... 0x8f: return opcode.is_vector ? IS_INVALID : HAS_IMM32;
    case 0x90 ... 0x9f:
        return !opcode.is_vector ? TO_RM | WRITES_BYTE : opcode.byte == 0x93 ? TO_REG : HAS_MODRM;
    case 0xa0: case 0xa1: case 0xa8: case 0xa9: return WRITES_RSP;
    case 0xa2: return WRITES_RAX | WRITES_RBX | WRITES_RCX | WRITES_RDX;
    case 0xa4: case 0xac: return TO_RM | HAS_IMM8;
    case 0xae: return opcode.repeat ? TO_RM : HAS_MODRM;
    case 0xb0: return TO_RM | WRITES_RAX | WRITES_BYTE;
    case 0xb1: return TO_RM | WRITES_RAX;
    case 0xba: return HAS_IMM8 | (opcode.extension == 4 ? HAS_MODRM : TO_RM);
    case 0xc0: return TO_RM | TO_REG | WRITES_BYTE;
    case 0xc1: return TO_RM | TO_REG;
    case 0xc5: return TO_REG | HAS_IMM8;
    case 0xc7: return TO_RM | WRITES_RAX | WRITES_RDX;
    case 0xc8 ... 0xcf: return WRITES_LOW_BITS;
    default: return HAS_MODRM;
    }
}

static uint32_t traits_after_0f38(struct opcode opcode)
{
    switch (opcode.byte) {
    case 0xf0: case 0xf2: case 0xf5: case 0xf7: return TO_REG;
    case 0xf1: return opcode.repeat ? TO_REG : HAS_MODRM;
    case 0xf3: return HAS_MODRM | WRITES_VVVV;
    case 0xf6: return TO_REG | (opcode.is_vector ? WRITES_VVVV : 0);
    default: return HAS_MODRM;
    }
}

static uint32_t traits_after_0f3a(struct opcode opcode)
{
    switch (opcode.byte) {
    case 0x14 ... 0x17: return TO_RM;
    case 0x61: case 0x63: return HAS_MODRM | WRITES_RCX;
    case 0xf0: return TO_REG;
    default: return HAS_MODRM;
    }
}

uint32_t opcode_traits(struct opcode opcode)
{
    switch (opcode.map) {
    case MAP_PLAIN: return opcode.is_vector ? IS_INVALID : plain_traits(opcode);
    case MAP_0F: return traits_after_0f(opcode);
    case MAP_0F38: return traits_after_0f38(opcode);
    case MAP_0F3A: return traits_after_0f3a(opcode) | HAS_IMM8;
    case MAP_XOP8: return HAS_MODRM | HAS_IMM8;
    case MAP_XOP9: return HAS_MODRM | (opcode.byte <= 2 ? WRITES_VVVV : 0);
    case MAP_XOP10: return TO_REG | HAS_IMM32;
    default: return IS_INVALID;
    }
}
/* clang-format on */
