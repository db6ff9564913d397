/* Decodes the instructions of the CPU that this is built for, as far as they steer control or move
 * whole words between registers and the stack. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum operation {
    OP_OTHER,
    OP_PADDING,
    OP_LANDING, /* marks where an indirect call or jump may arrive */
    OP_COPY,    /* destination = source + constant */
    OP_SUM,     /* destination = the sum of two registers, as for a jump table */
    OP_ADDRESS, /* destination = target */
    OP_LOAD,    /* destination = the word at source + constant */
    OP_STORE,   /* the word at destination + constant = source */
    OP_PUSH,    /* of source, if there is one */
    OP_POP,     /* into destination, if there is one */
    OP_LEAVE,   /* the stack pointer = the frame pointer, which is then popped */
    /* These end a basic block. */
    OP_BRANCH,        /* to target, or onwards */
    OP_CALL,          /* of target */
    OP_CALL_SLOT,     /* through the word at target, as for another library's function */
    OP_CALL_POINTER,  /* through a register, or memory that one points to */
    OP_JUMP,          /* to target */
    OP_JUMP_SLOT,     /* through the word at target */
    OP_JUMP_REGISTER, /* to source */
    OP_JUMP_MEMORY,   /* through the word at source + constant, if there is a source */
    OP_RETURN,
    OP_STOP, /* a trap, or a transfer that ordinary code does not make */
};

enum { NO_REGISTER = UINT8_MAX };

struct instruction {
    uint8_t length;
    uint8_t operation;
    uint8_t destination, source; /* in DWARF's numbering, or NO_REGISTER */
    uint32_t written;            /* a bit for each register that it may change */
    /* Only where there is a link register: a load or store may move a second register, through the
     * next word, and may add to its base. */
    uint8_t partner;
    int16_t advance;
    int64_t constant;
    uint64_t target;
};

/* Reads at most `size` bytes. Fails if they hold no instruction. */
bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
                        struct instruction *instruction);

/* The call that returns to `address`, if there is one. `code` has the LONGEST_CALL bytes before. */
bool instruction_call_before(const uint8_t *code, uint64_t address, struct instruction *call);

static inline bool instruction_ends_block(const struct instruction *instruction)
{
    return instruction->operation >= OP_BRANCH;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
    return instruction->operation >= OP_CALL && instruction->operation <= OP_CALL_POINTER;
}

/* Whether control never passes from it to the next instruction. */
static inline bool instruction_is_final(const struct instruction *instruction)
{
    return instruction->operation >= OP_JUMP;
}
