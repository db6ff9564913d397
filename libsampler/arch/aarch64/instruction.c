/* Every instruction is one word, and a few of its bits give its class. */
#include "arch/common/instruction.h"

#include "arch/aarch64/frames.h"

enum { LONGEST_ADDRESS_PAIR = 8 };
enum { ZERO_REGISTER = 31 }; /* where that number does not mean the stack pointer */

static unsigned field(uint32_t word, int lowest, int count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int64_t signed_field(uint32_t word, int lowest, int count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

static uint8_t general_register(uint32_t word, int lowest)
{
    return field(word, lowest, 5) == ZERO_REGISTER ? NO_REGISTER : field(word, lowest, 5);
}

static uint32_t bit_of(unsigned number)
{
    return number == NO_REGISTER ? 0 : 1U << number;
}

static void write_result(struct instruction *instruction, uint32_t word, bool may_be_stack_pointer)
{
    instruction->destination = may_be_stack_pointer ? field(word, 0, 5) : general_register(word, 0);
    instruction->written = bit_of(instruction->destination);
}

static bool adds_constant(uint32_t word)
{
    return word >> 23 == 0x91000000 >> 23;
}

static int64_t added_constant(uint32_t word)
{
    return (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
}

/* An address is made by an adrp, and an addition that may come some instructions later. */
static void decode_address(const uint8_t *code, size_t size, uint64_t address,
                           struct instruction *instruction)
{
    uint32_t word = instruction_word(code);
    uint64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
    if (instruction->destination == NO_REGISTER)
        return;
    if (!(word >> 31)) {
        instruction->operation = OP_ADDRESS;
        instruction->target = address + distance;
        return;
    }
    for (size_t i = 1; i <= LONGEST_ADDRESS_PAIR && 4 * i + 4 <= size; i++) {
        uint32_t next = instruction_word(code + 4 * i);
        if (adds_constant(next) && field(next, 5, 5) == instruction->destination) {
            instruction->operation = OP_ADDRESS;
            instruction->target = ((address >> 12) + distance) * 4096 + added_constant(next);
            return;
        }
        if (field(next, 0, 5) == instruction->destination)
            return;
    }
}

static void decode_with_constant(uint32_t word, struct instruction *instruction)
{
    unsigned kind = field(word, 23, 3);
    bool is_sum = kind == 2 || kind == 3, is_logical = kind == 4;
    write_result(instruction, word,
                 (is_sum && !field(word, 29, 1)) || (is_logical && field(word, 29, 2) != 3));
    if (adds_constant(word & ~(1U << 30))) {
        instruction->operation = OP_COPY;
        instruction->source = field(word, 5, 5);
        instruction->constant = field(word, 30, 1) ? -added_constant(word) : added_constant(word);
    }
}

static void decode_with_registers(uint32_t word, struct instruction *instruction)
{
    write_result(instruction, word, (word & 0x3f200000) == 0x0b200000);
    if ((word & 0xffe0ffe0) == 0xaa0003e0 && instruction->written &&
        general_register(word, 16) != NO_REGISTER) {
        instruction->operation = OP_COPY;
        instruction->source = field(word, 16, 5);
    }
}

static void set_transfer(struct instruction *instruction, enum operation operation, uint64_t target)
{
    instruction->operation = operation;
    instruction->target = target;
    instruction->written = instruction_is_call(instruction) ? 1U << X30 | 1 : 0;
}

static void decode_control(uint32_t word, uint64_t address, struct instruction *instruction)
{
    static const enum operation indirect[] = {OP_JUMP_REGISTER, OP_CALL_POINTER, OP_RETURN,
                                              OP_STOP};
    if (field(word, 26, 5) == 0x05) {
        set_transfer(instruction, word >> 31 ? OP_CALL : OP_JUMP,
                     address + 4 * signed_field(word, 0, 26));
    } else if (field(word, 25, 6) == 0x1a || word >> 24 == 0x54) {
        set_transfer(instruction, OP_BRANCH, address + 4 * signed_field(word, 5, 19));
    } else if (field(word, 25, 6) == 0x1b) {
        set_transfer(instruction, OP_BRANCH, address + 4 * signed_field(word, 5, 14));
    } else if (word >> 25 == 0x6b && !field(word, 23, 1)) {
        set_transfer(instruction, indirect[field(word, 21, 2)], 0);
        /* Those that authenticate as they return have no operand. */
        bool names_register = instruction->operation != OP_RETURN || !field(word, 11, 1);
        instruction->source = names_register ? general_register(word, 5) : X30;
    } else if (word == SYSTEM_CALL_WORD) {
        instruction->written = 1;
    } else if (word == 0xd503201f) {
        instruction->operation = OP_PADDING;
    } else if ((word & 0xffffff3f) == 0xd503241f) {
        instruction->operation = OP_LANDING;
    } else if (word >> 22 != 0xd5000000 >> 22) {
        instruction->operation = OP_STOP;
    } else if (field(word, 21, 1)) {
        write_result(instruction, word, false); /* from a system register */
    }
}

enum indexing { INDEX_AFTER = 1, INDEX_BEFORE = 3 }; /* with any other, the base stays */

static void set_access(struct instruction *instruction, uint32_t word, bool loads, bool of_words,
                       unsigned indexing, int64_t offset)
{
    uint8_t base = field(word, 5, 5), first = general_register(word, 0);
    bool is_vector = field(word, 26, 1), advances = indexing & 1;
    if (loads && !is_vector)
        instruction->written = bit_of(first) | bit_of(instruction->partner);
    instruction->written |= advances ? bit_of(base) : 0;
    if (of_words && !is_vector && first != NO_REGISTER) {
        instruction->operation = loads ? OP_LOAD : OP_STORE;
        instruction->destination = loads ? first : base;
        instruction->source = loads ? base : first;
        instruction->constant = indexing == INDEX_AFTER ? 0 : offset;
        instruction->advance = (int16_t)(advances ? offset : 0);
    } else if (advances && (is_vector || !loads)) {
        instruction->operation = OP_COPY;
        instruction->destination = instruction->source = base;
        instruction->constant = offset;
    }
}

static void decode_access(uint32_t word, struct instruction *instruction)
{
    bool is_vector = field(word, 26, 1);
    unsigned size = word >> 30, group = field(word, 28, 2), direction = field(word, 22, 2);
    if (group == 2) {
        int bytes = is_vector ? 4 << size : size == 2 ? 8 : size == 1 && !(direction & 1) ? 16 : 4;
        instruction->partner = general_register(word, 10);
        set_access(instruction, word, direction & 1, size == 2, field(word, 23, 2),
                   signed_field(word, 15, 7) * bytes);
    } else if (group == 3 && (field(word, 24, 1) || !field(word, 21, 1))) {
        bool is_scaled = field(word, 24, 1);
        if (size != 3 || direction != 2 || is_vector) /* else a prefetch */
            set_access(instruction, word, direction != 0, size == 3,
                       is_scaled ? 0 : field(word, 10, 2),
                       is_scaled ? field(word, 10, 12) << size : signed_field(word, 12, 9));
    } else if (group == 3 && field(word, 10, 2) == 2) {
        instruction->written = direction && !is_vector ? bit_of(general_register(word, 0)) : 0;
    } else if (is_vector) {
        instruction->written = group == 0 && field(word, 23, 1) ? bit_of(field(word, 5, 5)) : 0;
    } else {
        /* Atomics, and other rare ones, are taken to change every register that they might name. */
        uint32_t named = bit_of(general_register(word, 0)) | bit_of(general_register(word, 16));
        bool is_literal = group == 1 && !field(word, 24, 1);
        bool may_advance = field(word, 10, 1) && group != 0;
        instruction->written = is_literal ? bit_of(general_register(word, 0))
                                          : named | (may_advance ? bit_of(field(word, 5, 5)) : 0) |
                                                (group ? 0 : bit_of(general_register(word, 10)));
    }
}

static bool moves_to_general_register(uint32_t word)
{
    return (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000 ||
           (word & 0xbfe0ec00) == 0x0e002c00;
}

bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
                        struct instruction *instruction)
{
    if (size < 4 || address % 4 != 0)
        return false;
    uint32_t word = instruction_word(code);
    unsigned class = field(word, 25, 4);
    *instruction = (struct instruction){
        .length = 4, .destination = NO_REGISTER, .source = NO_REGISTER, .partner = NO_REGISTER};
    if (class >> 1 == 4) {
        decode_with_constant(word, instruction);
        if (field(word, 24, 2) == 0)
            decode_address(code, size, address, instruction);
    } else if (class >> 1 == 5) {
        decode_control(word, address, instruction);
    } else if ((class & 5) == 4) {
        decode_access(word, instruction);
    } else if ((class & 7) == 5) {
        decode_with_registers(word, instruction);
    } else if (class == 2) { /* SVE, of which addvl and addpl move the stack pointer */
        write_result(instruction, word, (word & 0xffa0f000) == 0x04205000);
    } else if ((class & 7) != 7) {
        instruction->operation = OP_STOP;
    } else if (moves_to_general_register(word)) {
        write_result(instruction, word, false);
    }
    return true;
}

bool instruction_call_before(const uint8_t *code, uint64_t address, struct instruction *call)
{
    return instruction_decode(code, LONGEST_CALL, address - LONGEST_CALL, call) &&
           instruction_is_call(call);
}
