/* Runs a path through the code on symbols instead of numbers, to learn what it does to the stack
 * pointer and to the saved registers. Signal-safe. */
#pragma once

#include "unwind/code_paths.h"

enum { MOST_LOADS = 2, MOST_STORES = 24, MOST_CALL_DEPTHS = 4, SLOT_BITS = 4096 };

/* A symbol plus offsets[0]; if `loads`, the word that was there at the origin plus offsets[1]; and
 * so on. A register's number stands for its value at the origin, and higher symbols for unknowns.
 */
struct value {
    uint16_t symbol;
    uint8_t loads;
    bool is_sum; /* an unknown that came of adding two registers */
    uint32_t offsets[MOST_LOADS + 1];
};

struct simulation {
    struct value registers[REGISTER_COUNT];
    uint16_t symbol_count;
    uint8_t store_count, call_count;
    bool has_just_popped; /* the stack pointer rose in the last block */
    bool has_copied_stack_pointer;
    /* The first stores that may save a register on the stack. */
    struct store {
        struct value address, value;
    } stores[MOST_STORES];
    uint64_t forgotten[SLOT_BITS / 64]; /* slots of the stack that took any other store */
    /* The last call at each depth of the stack. */
    struct simulated_call {
        struct value stack_pointer;
        uintptr_t returns_to;
    } calls[MOST_CALL_DEPTHS];
};

/* Runs from the origin up to, but not through, the end's instruction. */
bool simulate(struct simulation *simulation, struct code_paths *paths, const struct path_end *end);

struct value simulated_load(struct simulation *simulation, struct value address);

static inline struct value value_plus(struct value value, int64_t constant)
{
    value.offsets[value.loads] += (uint32_t)constant;
    return value;
}

static inline int32_t value_offset(struct value value)
{
    return (int32_t)value.offsets[value.loads];
}

/* Whether they differ by a constant only. */
bool values_are_related(struct value a, struct value b);
bool values_are_equal(struct value a, struct value b);

/* Where a value that is a plain load came from. */
static inline struct value value_address(struct value value)
{
    value.offsets[value.loads--] = 0;
    return value;
}
