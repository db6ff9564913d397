/* Stepping through code without unwind tables: JIT output, Go, some PLTs and assembly.
 *
 * A step is taken only on evidence from the instructions, since a stack that stops short is better
 * than one that skips a caller. Signal-safe. */
#pragma once

#include "unwind/tables.h"

/* For an address in `object` that no table covers: RULE_FRAME_POINTER, RULE_NO_TABLE or RULE_BUSY.
 */
struct rule tableless_rule(const struct libunwind *libunwind, const struct target *target,
                           const struct code_object *object, uintptr_t address);

/* `interrupted` says that the frame was stopped at any instruction, not at a call. The step
 * sets it for the next frame. */
bool tableless_step(const struct target *target, struct rule rule, bool *interrupted,
                    struct registers *registers);

/* Whether a call instruction ends at `address`. */
bool follows_call(const struct target *target, uintptr_t address);
