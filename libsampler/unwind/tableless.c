#include "unwind/tableless.h"

#include "unwind/code_paths.h"

enum { LARGEST_FRAME = 1 << 20, LARGEST_TEXT = 256 << 20 };

/* CPython's first trampoline starts its mapping, so the bytes before it may be unreadable. */
static unsigned trampoline_frame_size(const struct target *target, uintptr_t address)
{
    const uint8_t *code = target_bytes(target, address, PATTERN_BYTES_AFTER);
    return code ? code_trampoline_frame_size(code) : 0;
}

bool follows_call(const struct target *target, uintptr_t address)
{
    struct instruction call;
    if (call_before(target, address, &call))
        return true;
    const uint8_t *code = target_pattern(target, address);
    return code ? code_resumes_interpreter(code) : trampoline_frame_size(target, address) != 0;
}

static bool is_return_address(const struct target *target, uintptr_t address)
{
    if (follows_call(target, address))
        return true;
    const uint8_t *code = target_pattern(target, address);
    return code && code_returns_from_signal(code);
}

/* Where the code keeps a frame pointer: by that, unless it is not set up just now. */
static struct rule rule_by_convention(const struct target *target, bool interrupted,
                                      const struct registers *registers)
{
    const uint64_t *value = registers->value;
    unsigned size = trampoline_frame_size(target, value[FRAME_PC]);
    if (size)
        return (struct rule){
            .kind = RULE_INFERRED, .base_register = FRAME_SP, .offset = (int32_t)size};
    const uint8_t *code = interrupted ? target_pattern(target, value[FRAME_PC]) : NULL;
    struct rule rule = {.kind = RULE_INFERRED, .base_register = FRAME_SP, .offset = 8};
    if (code && code_is_between_frames(code))
        return rule;
    rule.offset = 16;
    rule.saved_at[SAVED_FP] = 2;
    if (!code || !code_starts_prologue(code - 1))
        rule.base_register = FRAME_FP;
    return rule;
}

static bool find_frame_end(const struct target *target, struct rule rule, const uint64_t *value,
                           uint64_t *frame_end)
{
    *frame_end = value[rule.base_register] + rule.offset;
    if (rule.kind == RULE_INFERRED_INDIRECT && !target_word(target, *frame_end, frame_end))
        return false;
    *frame_end += rule.addend;
    bool is_exact = rule.kind == RULE_INFERRED && rule.base_register == FRAME_SP;
    return is_exact || (*frame_end % 8 == 0 && *frame_end - 8 - value[FRAME_SP] <= LARGEST_FRAME);
}

/* Go preempts by making it look as if the interrupted instruction had called a function. */
static bool is_injected_call(const struct target *target, uintptr_t pc, uintptr_t resumed)
{
    const uint8_t *code = target_pattern(target, pc);
    return code && code_starts_prologue(code) &&
           resumed - pc + LARGEST_TEXT <= 2 * (uintptr_t)LARGEST_TEXT;
}

enum tableless_step tableless_step(const struct target *target, struct rule rule, bool *interrupted,
                                   struct registers *registers)
{
    uint64_t *value = registers->value, frame_end, pc = value[FRAME_PC];
    if (rule.kind == RULE_FRAME_POINTER && !HAS_LINK_REGISTER)
        rule = rule_by_convention(target, *interrupted, registers);
    if (!rule_is_inferred(rule) || !find_frame_end(target, rule, value, &frame_end) ||
        (!HAS_LINK_REGISTER && !target_word(target, frame_end - 8, &value[FRAME_PC])))
        return STEP_REFUSED;
    bool follows_frame_pointer = rule.saved_at[SAVED_FP] == 2 && value[FRAME_FP] == frame_end - 16;
    value[FRAME_SP] = frame_end;
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++) {
        uint64_t *saved = &value[callee_saved[i]], below = 8 * (uint64_t)rule.saved_at[i];
        uint64_t slot = rule.saved_at[i] == REGISTER_LINKED ? *saved : frame_end - below;
        if (rule.saved_at[i] == REGISTER_LOST || (below && !target_word(target, slot, saved)))
            *saved = 0;
    }
    registers_return(registers);
    if (is_return_address(target, value[FRAME_PC])) {
        *interrupted = false;
        return STEP_TAKEN;
    }
    if (*interrupted && is_injected_call(target, pc, value[FRAME_PC]))
        return STEP_TAKEN;
    /* The ABI ends the chain with a null frame pointer. Go's last return address is made up. */
    return follows_frame_pointer && !value[FRAME_FP] ? STEP_OUTERMOST : STEP_REFUSED;
}
