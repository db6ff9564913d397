/* infer_rule, for a CPU whose calls leave the return address in a register. Signal-safe.
 *
 * It follows paths to the function's exits, on symbols. A call spoils that register, so a path that
 * runs on past one that never returns, into another function, comes to nothing. */
#pragma once

#include "unwind/rule.h"
#include "unwind/target.h"

/* Gives RULE_INFERRED, RULE_SAVED_REGISTERS, RULE_OUTERMOST, or in doubt RULE_NO_TABLE. */
struct rule infer_link_rule(const struct target *target, const struct code_object *object,
                            uintptr_t pc, bool interrupted);

/* Whether the code that runs straight into `pc` may have moved the stack or frame pointer. */
bool follows_frame_change(const struct target *target, const struct code_object *object,
                          uintptr_t pc);
