/* Works out the rule for code without tables from the code itself. Signal-safe.
 *
 * Every path from an instruction to its function's return undoes the frame, and every path from the
 * function's entry builds it. So following one of them, on symbols, shows where the return address
 * and the saved registers are. The stack is never searched for what looks like a return address. */
#pragma once

#include "unwind/rule.h"
#include "unwind/target.h"

/* Gives RULE_INFERRED, RULE_INFERRED_INDIRECT, RULE_FRAME_POINTER, RULE_OUTERMOST, or in doubt
 * RULE_NO_TABLE; and the addresses that it is good for. `registers` only help to find a path. */
struct rule infer_rule(const struct target *target, const struct code_object *object,
                       const struct registers *registers, bool interrupted,
                       struct code_range *covered);

/* For a frame of `function` whose frame pointer is not known: a RULE_INFERRED that is based on the
 * stack pointer, if the frame is of a fixed size. Else RULE_NO_TABLE. */
struct rule infer_rule_from_entry(const struct target *target, const struct code_object *object,
                                  const struct registers *registers, struct code_range function);
