/* Shared by both units of `layers`, so that inlined calls cross files and dwz finds repeats. */
#pragma once

#include <stddef.h>

struct mixer {
    unsigned long state, rounds, limit;
    const char *label;
};

static inline __attribute__((always_inline)) unsigned long scramble(unsigned long value)
{
    return (value ^ (value >> 7)) * 0x9e3779b97f4a7c15UL; /* the innermost line */
}

static inline __attribute__((always_inline)) void stir(struct mixer *mixer)
{
    for (unsigned long i = 0; i < mixer->rounds; i++)
        mixer->state = scramble(mixer->state + i);
}

/* Out of line, and the first code of a unit that includes this file. */
static __attribute__((noinline, unused)) unsigned long fold(unsigned long value)
{
    return value % 1000003;
}

unsigned long knead(struct mixer *mixer);
