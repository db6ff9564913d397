/* Gives keys the numbers 0, 1, 2... in the order that they are first seen. */
#pragma once

#include "profile/row_index.h"

/* Compared as bytes, so strings in it must be interned. */
struct key {
    const void *first, *second;
    uint64_t number;
};

/* All zero is an empty numbering. */
typedef struct numbering {
    struct key *keys; /* by number */
    uint32_t count, capacity;
    struct row_index index;
    GStringChunk *texts; /* for number_of_text */
} numbering;

uint32_t number_of(numbering *numbers, struct key key);

/* For text that is not interned. The numbering keeps a copy. */
uint32_t number_of_text(numbering *numbers, const char *text);

void numbering_clear(numbering *numbers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(numbering, numbering_clear)

static inline struct key key_of_pair(uint32_t high, uint32_t low)
{
    return (struct key){.number = (uint64_t)high << 32 | low};
}

static inline uint32_t number_of_integer(numbering *numbers, uint64_t integer)
{
    return number_of(numbers, (struct key){.number = integer});
}

/* From a number back to what was given. */
static inline const char *numbered_text(const numbering *numbers, uint32_t number)
{
    return numbers->keys[number].first;
}

static inline uint64_t numbered_integer(const numbering *numbers, uint32_t number)
{
    return numbers->keys[number].number;
}

struct pair {
    uint32_t high, low;
};

static inline struct pair numbered_pair(const numbering *numbers, uint32_t number)
{
    uint64_t both = numbered_integer(numbers, number);
    return (struct pair){both >> 32, (uint32_t)both};
}
