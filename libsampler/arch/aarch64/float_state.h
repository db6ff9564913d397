#pragma once

#include <stdint.h>

/* The mode and the flags fit one word, once the mode's lowest bits are moved to the top. */
enum { FLOAT_FLAG_BITS = 0x080000ff, FLOAT_LOW_MODE_BITS = 7, FLOAT_LOW_MODE_SHIFT = 28 };

/* Switches to the default mode, and returns the program's. The arithmetic must be in a function
 * that is not inlined, or the compiler may move it out of the bracket. */
static inline uint32_t float_state_enter(void)
{
    uint64_t mode, flags;
    __asm__ volatile("mrs %0, fpcr\nmrs %1, fpsr" : "=r"(mode), "=r"(flags) : : "memory");
    if (mode)
        __asm__ volatile("msr fpcr, xzr" : : : "memory");
    return (mode & FLOAT_LOW_MODE_BITS) << FLOAT_LOW_MODE_SHIFT | (mode & ~FLOAT_FLAG_BITS) |
           (flags & FLOAT_FLAG_BITS);
}

static inline void float_state_leave(uint32_t saved)
{
    uint64_t mode = saved >> FLOAT_LOW_MODE_SHIFT |
                    (saved & ~FLOAT_FLAG_BITS & ((1U << FLOAT_LOW_MODE_SHIFT) - 1));
    if (mode)
        __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
    __asm__ volatile("msr fpsr, %0" : : "r"((uint64_t)(saved & FLOAT_FLAG_BITS)) : "memory");
}
