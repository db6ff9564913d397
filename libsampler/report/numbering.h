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
} numbering;

uint32_t number_of(numbering *numbers, struct key key);
void numbering_clear(numbering *numbers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(numbering, numbering_clear)

static inline struct key key_of_pair(uint32_t high, uint32_t low)
{
    return (struct key){.number = (uint64_t)high << 32 | low};
}
