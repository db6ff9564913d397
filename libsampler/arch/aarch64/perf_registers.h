#pragma once

#include "arch/aarch64/cpu.h"

#define PERF_REGISTER_MASK ((UINT64_C(1) << REGISTER_COUNT) - 1)

static inline void registers_from_perf(struct registers *registers, const uint64_t *values)
{
    __builtin_memcpy(registers->value, values, sizeof registers->value);
}
