/* A system call that failed has lost its number. This finds it again from the code. Signal-safe. */
#pragma once

#include "arch/cpu.h"
#include "capture/handler/memory.h"

enum { UNKNOWN_CALL = -1 };

/* For the syscall instruction at `instruction`, which has just returned with `registers`. The
 * answer is UNKNOWN_CALL unless nothing but moves and sums lie between it and the loading of rax.
 *
 * Compilers let several calls share one such instruction, so the answer is certain only if nothing
 * jumps past that load. `entries` gets a bit n for each instruction after it, n bytes back. */
long call_number_at(uintptr_t instruction, const struct registers *registers, struct memory *memory,
                    uint64_t *entries);
