#include "capture/handler/call_number.h"

enum { FARTHEST_LOAD = 48, LONGEST_INSTRUCTION = 15 };
/* Smaller values are too common in registers to show that the code was read rightly. */
enum { LEAST_TELLING_NUMBER = 7 };
enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_B = 1, ESCAPE = 0x0f };
enum { XOR = 0x31, STORE = 0x89, LOAD = 0x8b, SET = 0xb8, SET_OPERAND = 0xc7 };
/* As instructions number them. */
enum { CODE_RAX = 0, CODE_RCX = 1, CODE_RBP = 5, CODE_R11 = 11, IN_MEMORY = 16 };

struct instruction {
    int length; /* 0 if it is none that is known here */
    int writes;
    enum { FROM_ELSEWHERE, FROM_CONSTANT, FROM_REGISTER, FROM_FRAME } from;
    int32_t source; /* the constant, the register, or the offset from rbp */
};

/* What compilers put among the arguments of a call: no jumps, and nothing that writes more than one
 * of its ModRM byte's two operands. An opcode matches if it is equal under the mask. */
static const struct form {
    uint16_t opcode, mask;
    uint8_t constant_bytes;
    bool writes_operand;
} forms[] = {
    {0x01, 0xffc7, 0, true},    /* add, or, adc, sbb, and, sub, xor, cmp */
    {0x03, 0xffc7, 0, false},   /* the same, the other way */
    {0x81, 0xffff, 4, true},    /* the same with a constant */
    {0x83, 0xffff, 1, true},    /* and with a small one */
    {0x63, 0xffff, 0, false},   /* movsxd */
    {0x69, 0xffff, 4, false},   /* imul */
    {0x6b, 0xffff, 1, false},   /* imul */
    {0x8d, 0xffff, 0, false},   /* lea */
    {0xc1, 0xffff, 1, true},    /* shifts */
    {STORE, 0xffff, 0, true},   /* mov */
    {LOAD, 0xffff, 0, false},   /* mov */
    {0xc7, 0xffff, 4, true},    /* mov of a constant */
    {0x0f40, 0xfff0, 0, false}, /* cmov */
    {0x0fb6, 0xfff6, 0, false}, /* movzx, movsx */
    {0x0f11, 0xffff, 0, true},  /* movups */
    {0x0f29, 0xffff, 0, true},  /* movaps */
};

static const struct form *form_of(int opcode)
{
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if ((opcode & forms[i].mask) == forms[i].opcode)
            return &forms[i];
    return NULL;
}

static struct instruction decode_unprefixed(const uint8_t *code, int rex)
{
    int high = rex & REX_B ? 8 : 0, escaped = code[0] == ESCAPE;
    int opcode = escaped ? ESCAPE << 8 | code[1] : code[0];
    if ((opcode & ~7) == SET)
        return (struct instruction){rex & REX_W ? 9 : 5, (opcode & 7) + high, FROM_CONSTANT,
                                    constant_at(code + 1)};
    const struct form *form = form_of(opcode);
    if (!form)
        return (struct instruction){0};
    const uint8_t *modrm = code + escaped + 1, *constant = modrm + operand_length(modrm);
    int mode = *modrm >> 6, named = (*modrm >> 3 & 7) + (rex & REX_R ? 8 : 0);
    int base = (*modrm & 7) + high, operand = mode == 3 ? base : IN_MEMORY;
    int length = (int)(constant - code) + form->constant_bytes;
    if (opcode == SET_OPERAND)
        return (struct instruction){length, operand, FROM_CONSTANT, constant_at(constant)};
    if (opcode == XOR && named == operand)
        return (struct instruction){length, operand, FROM_CONSTANT, 0};
    if (opcode == STORE)
        return (struct instruction){length, operand, FROM_REGISTER, named};
    if (opcode == LOAD && mode == 1 && base == CODE_RBP)
        return (struct instruction){length, named, FROM_FRAME, (int8_t)modrm[1]};
    return (struct instruction){length, form->writes_operand ? operand : named, FROM_ELSEWHERE, 0};
}

static int rex_in(uint8_t byte)
{
    return (byte & 0xf0) == REX ? byte : 0;
}

static struct instruction decode(const uint8_t *code)
{
    int rex = rex_in(code[0]);
    struct instruction one = decode_unprefixed(code + !!rex, rex);
    one.length += one.length && rex;
    return one;
}

/* Code cannot be read backwards with certainty, so the byte before must not change the meaning:
 * after 0x41, the bytes that load eax would load r8d. */
static bool loads_rax(const uint8_t *code, struct instruction *load)
{
    *load = decode(code);
    int changes_it = rex_in(code[0]) ? 0 : code[0] == SET ? REX_B : REX_B | REX_R;
    return load->from != FROM_ELSEWHERE && load->writes == CODE_RAX &&
           !(rex_in(code[-1]) & changes_it);
}

/* A bit for each register that is written from `code` to `end`; all unless that is known. */
static uint32_t registers_written(const uint8_t *code, const uint8_t *end, uint64_t *entries)
{
    uint32_t written = 0;
    *entries = 1;
    for (struct instruction one; code < end && (one = decode(code)).length; code += one.length) {
        written |= 1U << one.writes;
        *entries |= UINT64_C(1) << (end - code);
    }
    return code == end ? written : ~0U;
}

static long value_loaded(struct instruction load, uint32_t written,
                         const struct registers *registers, struct memory *memory)
{
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (load.from == FROM_CONSTANT)
        return load.source;
    written |= 1U << CODE_RAX | 1U << CODE_RCX | 1U << CODE_R11; /* by the call itself */
    uintptr_t slot = registers->value[RBP] + load.source;
    int32_t number = UNKNOWN_CALL;
    if (load.from == FROM_REGISTER && !(written & 1U << load.source))
        number = (int32_t)registers->value[dwarf_numbers[load.source]];
    if (load.from == FROM_FRAME && !(written & (1U << CODE_RBP | 1U << IN_MEMORY)) &&
        memory_is_readable(memory, slot, sizeof number))
        number = constant_at((const uint8_t *)slot);
    return number >= LEAST_TELLING_NUMBER ? number : UNKNOWN_CALL;
}

long call_number_at(uintptr_t instruction, const struct registers *registers, struct memory *memory,
                    uint64_t *entries)
{
    const uint8_t *end = (const uint8_t *)instruction;
    for (const uint8_t *code = end - 2; code >= end - FARTHEST_LOAD; code--) {
        struct instruction load;
        if (!memory_is_readable(memory, (uintptr_t)code - 1, end - code + 1 + LONGEST_INSTRUCTION))
            break;
        if (!loads_rax(code, &load))
            continue;
        uint32_t written = registers_written(code + load.length, end, entries);
        if (!(written & 1U << CODE_RAX))
            return value_loaded(load, written, registers, memory);
    }
    return UNKNOWN_CALL;
}
