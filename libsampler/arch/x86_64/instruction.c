#include "arch/common/instruction.h"
#include "arch/x86_64/frames.h"

#include "arch/x86_64/opcodes.h"

#include <string.h>

/* More than the parser reads of any bytes, valid or not. */
enum { MOST_BYTES_READ = 40 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, REX_PRESENT = 0x40 };

/* Registers are in the encoding's numbering here. */
struct encoding {
    struct opcode opcode;
    uint32_t traits;
    uint8_t rex, vvvv;
    bool is_narrow;         /* it has the operand-size prefix */
    bool has_other_address; /* a segment or a 32-bit address */
    uint8_t reg, rm;        /* `rm` is NO_REGISTER for memory */
    uint8_t base;           /* of a memory operand, or NO_REGISTER */
    bool has_index, is_relative;
    int64_t displacement, immediate;
};

static uint8_t dwarf_number(uint8_t encoded)
{
    static const uint8_t first_eight[8] = {0, 2, 1, RBX, RSP, RBP, 4, 5};
    return encoded < 8 ? first_eight[encoded] : encoded;
}

static const uint8_t *parse_prefixes(const uint8_t *code, struct encoding *encoding)
{
    for (const uint8_t *limit = code + INSTRUCTION_MAX_BYTES; code < limit; code++) {
        if ((*code & 0xf0) == REX_PRESENT) {
            encoding->rex = *code;
            continue;
        }
        if (*code == 0x66)
            encoding->is_narrow = true;
        else if (*code == 0xf2 || *code == 0xf3)
            encoding->opcode.repeat = *code;
        else if (*code == 0x64 || *code == 0x65 || *code == 0x67)
            encoding->has_other_address = true;
        else if (*code != 0xf0 && (*code & 0xe7) != 0x26)
            break;
        encoding->rex = 0;
    }
    return code;
}

/* VEX, XOP and EVEX hold the REX bits and a third register, both inverted. */
static const uint8_t *parse_vector_prefix(const uint8_t *code, struct encoding *encoding)
{
    static const uint8_t repeats[4] = {0, 0, 0xf3, 0xf2};
    bool is_short = code[0] == 0xc5, is_evex = code[0] == 0x62;
    uint8_t last = code[is_short ? 1 : 2];
    encoding->rex = REX_PRESENT | ((code[1] ^ 0xff) >> 5 & (is_short ? REX_R : 7));
    encoding->vvvv = (last ^ 0xff) >> 3 & 15;
    encoding->opcode.repeat = repeats[last & 3];
    encoding->opcode.is_vector = true;
    encoding->opcode.map = is_short ? MAP_0F : code[1] & (is_evex ? 7 : 31);
    /* The maps of half-precision instructions are laid out like the first two. */
    if (is_evex && (encoding->opcode.map == 5 || encoding->opcode.map == 6))
        encoding->opcode.map -= 4;
    return code + (is_short ? 2 : is_evex ? 4 : 3);
}

static const uint8_t *parse_opcode(const uint8_t *code, struct encoding *encoding)
{
    struct opcode *opcode = &encoding->opcode;
    if (*code == 0xc4 || *code == 0xc5 || *code == 0x62 || (*code == 0x8f && (code[1] & 0x38))) {
        code = parse_vector_prefix(code, encoding);
    } else if (*code == 0x0f) {
        opcode->map = code[1] == 0x38 ? MAP_0F38 : code[1] == 0x3a ? MAP_0F3A : MAP_0F;
        code += opcode->map == MAP_0F ? 1 : 2;
    }
    opcode->byte = code[0];
    opcode->extension = code[1] >> 3 & 7;
    opcode->wide = encoding->rex & REX_W;
    encoding->traits = opcode_traits(*opcode);
    return code + 1;
}

static const uint8_t *parse_operand(const uint8_t *code, struct encoding *encoding)
{
    int mode = code[0] >> 6, base = code[0] & 7, high = encoding->rex & REX_B ? 8 : 0;
    encoding->reg = encoding->opcode.extension + (encoding->rex & REX_R ? 8 : 0);
    code++;
    if (mode == 3) {
        encoding->rm = base + high;
        return code;
    }
    encoding->is_relative = mode == 0 && base == 5;
    if (base == 4) {
        encoding->has_index = (*code >> 3 & 7) != 4 || (encoding->rex & REX_X);
        base = *code++ & 7;
    }
    bool has_base = mode != 0 || base != 5;
    encoding->base = has_base ? base + high : NO_REGISTER;
    int size = mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0;
    encoding->displacement = size == 1 ? (int8_t)*code : size == 4 ? constant_at(code) : 0;
    return code + size;
}

static const uint8_t *parse_immediate(const uint8_t *code, struct encoding *encoding)
{
    uint32_t traits = encoding->traits;
    int size = (traits & HAS_IMM8 ? 1 : 0) + (traits & HAS_IMM16 ? 2 : 0);
    if (traits & (HAS_IMM32 | HAS_IMM_SIZED))
        size = (traits & HAS_IMM_SIZED) && encoding->is_narrow && !encoding->opcode.wide ? 2 : 4;
    if (traits & HAS_IMM64)
        size = encoding->has_other_address && encoding->opcode.byte < 0xb8 ? 4 : 8;
    encoding->immediate = size == 1 ? (int8_t)*code : size == 4 ? constant_at(code) : 0;
    return code + size;
}

static uint8_t register_in_opcode(const struct encoding *encoding)
{
    return (encoding->opcode.byte & 7) + (encoding->rex & REX_B ? 8 : 0);
}

static uint32_t bit_of(const struct encoding *encoding, uint8_t encoded)
{
    /* Without REX, the bytes 4 to 7 are the second bytes of the first four registers. */
    bool is_second_byte = (encoding->traits & WRITES_BYTE) && !encoding->rex;
    return encoded == NO_REGISTER ? 0 : 1U << dwarf_number(is_second_byte ? encoded % 4 : encoded);
}

static uint32_t registers_written(const struct encoding *encoding)
{
    uint32_t traits = encoding->traits;
    return traits >> IMPLIED_SHIFT | (traits & WRITES_REG ? bit_of(encoding, encoding->reg) : 0) |
           (traits & WRITES_RM ? bit_of(encoding, encoding->rm) : 0) |
           (traits & WRITES_VVVV ? bit_of(encoding, encoding->vvvv) : 0) |
           (traits & WRITES_LOW_BITS ? bit_of(encoding, register_in_opcode(encoding)) : 0);
}

static void set(struct instruction *instruction, enum operation operation, uint8_t destination,
                uint8_t source)
{
    instruction->operation = operation;
    instruction->destination = dwarf_number(destination);
    instruction->source = dwarf_number(source);
}

/* The register that the memory operand is a constant away from, or NO_REGISTER. */
static uint8_t plain_base(const struct encoding *encoding)
{
    return encoding->has_index || encoding->has_other_address ? NO_REGISTER : encoding->base;
}

/* For instructions on 64 bits. */
static void classify_move(const struct encoding *encoding, struct instruction *instruction)
{
    uint8_t byte = encoding->opcode.byte, extension = encoding->opcode.extension;
    uint8_t reg = encoding->reg, rm = encoding->rm, base = plain_base(encoding);
    if (byte == 0x03 || (byte == 0x8d && encoding->has_index)) {
        set(instruction, OP_SUM, reg, NO_REGISTER);
    } else if (byte == 0x8d && encoding->is_relative) {
        set(instruction, OP_ADDRESS, reg, NO_REGISTER);
    } else if (base != NO_REGISTER) {
        if (byte == 0x89)
            set(instruction, OP_STORE, base, reg);
        else if (byte == 0x8b || byte == 0x8d)
            set(instruction, byte == 0x8b ? OP_LOAD : OP_COPY, reg, base);
    } else if (rm != NO_REGISTER) {
        if (byte == 0x01) {
            set(instruction, OP_SUM, rm, NO_REGISTER);
        } else if (byte == 0x89 || byte == 0x8b) {
            set(instruction, OP_COPY, byte == 0x89 ? rm : reg, byte == 0x89 ? reg : rm);
        } else if ((byte == 0x81 || byte == 0x83) && (extension == 0 || extension == 5)) {
            set(instruction, OP_COPY, rm, rm);
            instruction->constant = extension == 0 ? encoding->immediate : -encoding->immediate;
        }
    }
}

static void classify_indirect(const struct encoding *encoding, struct instruction *instruction)
{
    uint8_t extension = encoding->opcode.extension;
    if (extension == 2)
        instruction->operation = encoding->is_relative ? OP_CALL_SLOT : OP_CALL_POINTER;
    else if (extension == 4 && encoding->rm != NO_REGISTER)
        set(instruction, OP_JUMP_REGISTER, NO_REGISTER, encoding->rm);
    else if (extension == 4)
        set(instruction, encoding->is_relative ? OP_JUMP_SLOT : OP_JUMP_MEMORY, NO_REGISTER,
            plain_base(encoding));
    else if (extension == 6 && !encoding->is_narrow)
        set(instruction, OP_PUSH, NO_REGISTER, encoding->rm);
}

static void classify_plain(const struct encoding *encoding, struct instruction *instruction)
{
    uint8_t byte = encoding->opcode.byte, own = register_in_opcode(encoding);
    bool has_own = byte >= 0x50 && byte <= 0x5f;
    bool pushes = (has_own && byte < 0x58) || byte == 0x68 || byte == 0x6a || byte == 0x9c;
    if (pushes && !encoding->is_narrow)
        set(instruction, OP_PUSH, NO_REGISTER, has_own ? own : NO_REGISTER);
    else if ((has_own || byte == 0x8f || byte == 0x9d) && !encoding->is_narrow)
        set(instruction, OP_POP, has_own ? own : encoding->rm, NO_REGISTER);
    else if ((byte >= 0x70 && byte <= 0x7f) || (byte >= 0xe0 && byte <= 0xe3))
        instruction->operation = OP_BRANCH;
    else if (byte == 0xe8 || byte == 0xe9 || byte == 0xeb)
        instruction->operation = byte == 0xe8 ? OP_CALL : OP_JUMP;
    else if (byte == 0xc3 || byte == 0xc9)
        instruction->operation = byte == 0xc3 ? OP_RETURN : OP_LEAVE;
    else if (byte == 0xc2 || byte == 0xcc || byte == 0xcd || byte == 0xf4)
        instruction->operation = OP_STOP;
    else if (byte == 0xff)
        classify_indirect(encoding, instruction);
    else if (byte == 0x90 && own == 0)
        instruction->operation = encoding->opcode.repeat ? OP_OTHER : OP_PADDING;
    else if (encoding->opcode.wide)
        classify_move(encoding, instruction);
}

static enum operation operation_after_0f(struct opcode opcode)
{
    uint8_t byte = opcode.byte;
    if (byte == 0x1e && opcode.repeat && opcode.extension == 7)
        return OP_LANDING;
    if (byte >= 0x80 && byte <= 0x8f)
        return OP_BRANCH;
    if (byte == 0x0b || byte == 0xb9 || byte == 0xff)
        return OP_STOP;
    return byte == 0x1f ? OP_PADDING : OP_OTHER;
}

bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
                        struct instruction *instruction)
{
    uint8_t padded[MOST_BYTES_READ];
    if (size < sizeof padded)
        code = memcpy(memset(padded, 0, sizeof padded), code, size);
    struct encoding encoding = {.rm = NO_REGISTER, .base = NO_REGISTER};
    const uint8_t *end = parse_opcode(parse_prefixes(code, &encoding), &encoding);
    if (encoding.traits & HAS_MODRM)
        end = parse_operand(end, &encoding);
    size_t length = parse_immediate(end, &encoding) - code;
    if ((encoding.traits & IS_INVALID) || length > size || length > INSTRUCTION_MAX_BYTES)
        return false;

    int64_t distance = encoding.is_relative ? encoding.displacement : encoding.immediate;
    *instruction = (struct instruction){.length = length,
                                        .destination = NO_REGISTER,
                                        .source = NO_REGISTER,
                                        .written = registers_written(&encoding),
                                        .constant = encoding.displacement,
                                        .target = address + length + distance};
    if (encoding.opcode.map == MAP_PLAIN)
        classify_plain(&encoding, instruction);
    else if (encoding.opcode.map == MAP_0F && !encoding.opcode.is_vector)
        instruction->operation = operation_after_0f(encoding.opcode);
    if (encoding.opcode.map == MAP_PLAIN && encoding.opcode.byte == 0x90 && !(encoding.rex & REX_B))
        instruction->written = 0;
    return true;
}

bool instruction_call_before(const uint8_t *code, uint64_t address, struct instruction *call)
{
    /* The likeliest first. Prefixes need not be looked at. */
    static const uint8_t lengths[] = {5, 6, 2, 3, 7, 4};
    for (size_t i = 0; i < sizeof lengths; i++) {
        const uint8_t *start = code + LONGEST_CALL - lengths[i];
        if ((*start == 0xe8 || *start == 0xff) &&
            instruction_decode(start, lengths[i], address - lengths[i], call) &&
            call->length == lengths[i] && instruction_is_call(call))
            return true;
    }
    return false;
}
