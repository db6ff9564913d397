#pragma once

#include <stdint.h>

/* Switches to the default mode, and returns the program's. The arithmetic must be in a function
 * that is not inlined, or the compiler may move it out of the bracket. */
static inline uint32_t float_state_enter(void)
{
    const uint32_t default_mode = 0x1f80;
    uint32_t saved;
    __asm__ volatile("stmxcsr %0\nldmxcsr %1" : "=m"(saved) : "m"(default_mode) : "memory");
    return saved;
}

static inline void float_state_leave(uint32_t saved)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(saved) : "memory");
}
