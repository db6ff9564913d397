/* Stepping through code without unwind tables: assembly, JIT output, Go and some PLTs.
 *
 * A step is taken only on evidence from the instructions, and only to an address that follows a
 * call, since a stack that stops short is better than one with a wrong caller. Signal-safe. */
#pragma once

#include "unwind/rule.h"
#include "unwind/target.h"

enum tableless_step { STEP_TAKEN, STEP_OUTERMOST, STEP_REFUSED };

/* By a rule of inference.h. `interrupted` says that the frame was stopped at any instruction, not
 * at a call. The step sets it for the next frame. */
enum tableless_step tableless_step(const struct target *target, struct rule rule, bool *interrupted,
                                   struct registers *registers);

/* Or is where a call is known to return to all the same. */
bool follows_call(const struct target *target, uintptr_t address);
