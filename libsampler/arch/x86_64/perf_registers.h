#pragma once

#include "arch/x86_64/cpu.h"

/* rax to rip, and r8 to r15. */
#define PERF_REGISTER_MASK UINT64_C(0xff01ff)

static inline void registers_from_perf(struct registers *registers, const uint64_t *values)
{
    static const uint8_t numbers[REGISTER_COUNT] = {0, RBX, 2,  1,  4,   5,   RBP, RSP, RIP,
                                                    8, 9,   10, 11, R12, R13, R14, R15};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->value[numbers[i]] = values[i];
}
