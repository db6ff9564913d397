/* Walks a stack. The result depends on the registers and the target alone: the walker only caches.
 *
 * Any number of threads and targets may share one walker. Signal-safe, given a roomy stack. It
 * never faults, allocates or waits, and once the rules are cached it makes no system call. */
#pragma once

#include "arch/cpu.h"
#include "format/recording.h"
#include "unwind/target.h"

struct walker;

struct frame {
    uint64_t address; /* in the module's ELF file; for a caller, the return address minus one */
    uint32_t module;
};

/* A deeper stack keeps both of its ends, and a frame for the gap between them. */
enum { UNWIND_MAX_FRAMES = STACK_MAX_FRAMES + 1 };

/* Fills `frames` from the innermost, and uses up `registers`. Those that are not known must be 0.
 */
enum walk_end unwind(struct walker *walker, const struct target *target,
                     struct registers *registers, struct frame frames[UNWIND_MAX_FRAMES],
                     uint32_t *count);
