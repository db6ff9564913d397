#include "unwind/unwind.h"

#include "unwind/inference.h"
#include "unwind/tableless.h"
#include "unwind/walker.h"

#include <string.h>

enum {
    OBJECTS_PER_WALK = 8,
    MOST_STEPS = 1 << 20,
    MOST_STACK_SWITCHES = 32,
    KEPT_AT_EACH_END = STACK_MAX_FRAMES / 2,
    WALK_GOES_ON = WALK_ENDS,
};

struct walk_state {
    struct walker *walker;
    const struct target *target;
    struct registers *registers;
    bool interrupted; /* this frame was stopped at any instruction, not at a call */
    struct frame *frames;
    uint32_t depth;
    /* The objects met so far. They are on the stack, so they cannot be unloaded. */
    uint32_t object_count;
    struct code_object objects[OBJECTS_PER_WALK];
};

static const struct code_object *object_at(struct walk_state *walk, uintptr_t address)
{
    const struct target *target = walk->target;
    for (uint32_t i = 0; i < target->known_count; i++)
        if (object_holds(&target->known_objects[i], address))
            return &target->known_objects[i];
    for (uint32_t i = 0; i < walk->object_count && i < OBJECTS_PER_WALK; i++)
        if (object_holds(&walk->objects[i], address))
            return &walk->objects[i];
    struct code_object *found = &walk->objects[walk->object_count++ % OBJECTS_PER_WALK];
    target->ops->find_object(target->context, address, found);
    return found;
}

/* Past the limit, the outer half becomes a ring that holds the outermost frames so far. */
static inline void put_frame(struct frame *frames, uint32_t depth, const struct code_object *object,
                             uintptr_t address)
{
    uint32_t at = depth < STACK_MAX_FRAMES ? depth : KEPT_AT_EACH_END + depth % KEPT_AT_EACH_END;
    frames[at] = (struct frame){.address = address - object->bias, .module = object->module};
}

static void add_frame_at(struct walk_state *walk, uintptr_t address)
{
    put_frame(walk->frames, walk->depth++, object_at(walk, address), address);
}

__attribute__((noinline)) static void close_gap(struct walk_state *walk)
{
    struct frame ring[KEPT_AT_EACH_END], *outer = &walk->frames[KEPT_AT_EACH_END];
    memcpy(ring, outer, sizeof ring);
    *outer++ = (struct frame){.module = walk->target->ops->gap_module(walk->target->context)};
    for (uint32_t i = 0; i < KEPT_AT_EACH_END; i++)
        outer[i] = ring[(walk->depth + i) % KEPT_AT_EACH_END];
    walk->depth = UNWIND_MAX_FRAMES;
}

static inline uintptr_t select_without_branch(bool condition, uintptr_t then, uintptr_t otherwise)
{
    return otherwise ^ ((then ^ otherwise) & -(uintptr_t)condition);
}

/* Nearly every frame is a caller in the same object as its callee, lies in the stack's window, and
 * has a recent rule that is based on the stack or frame pointer. This adds a run of such frames,
 * and returns how many. It follows only those two registers, and zeroes the others. */
static uint32_t walk_plain_frames(struct walk_state *walk, const struct code_object *shared_object)
{
    const struct code_object object = *shared_object;
    const struct target *target = walk->target;
    const struct walker *walker = walk->walker;
    struct frame *frames = walk->frames;
    uint64_t *value = walk->registers->value;
    uintptr_t pc = value[FRAME_PC], sp = value[FRAME_SP], fp = value[FRAME_FP];
    uintptr_t top = target->floor >= sp ? target->floor : target->stack_high;
    if (sp < target->stack_low || sp > top || top > target->stack_high)
        return 0;
    const uintptr_t shift = (uintptr_t)target->stack_bytes - target->stack_low;
    /* From here on they point into the window, which keeps an addition out of each step. */
    sp += shift, fp += shift, top += shift;
    uint32_t depth = walk->depth, count = 0;
    for (; count < MOST_STEPS && object_holds(&object, pc - 1); count++) {
        union cached_rule cached;
        if (!find_recent_rule(walker, &object, pc - 1, &cached))
            break;
        const struct rule rule = cached.rule;
        uintptr_t end = select_without_branch(rule.base_register == FRAME_FP, fp, sp) + rule.offset;
        bool plain = (1U << rule.base_register) & (1U << FRAME_SP | 1U << FRAME_FP);
        uintptr_t return_words = HAS_LINK_REGISTER ? rule.saved_at[0] : 1;
        if (rule.kind != RULE_OFFSETS || !plain || !return_words || end > top ||
            end < sp + rule.saved_bytes)
            break;
        put_frame(frames, depth + count, &object, pc - 1);
        uintptr_t fp_words = rule.saved_at[SAVED_FP];
        uint64_t saved_fp = load_word((void *)(end - 8 * (fp_words | !fp_words))) + shift;
        fp = select_without_branch(fp_words, saved_fp, fp);
        pc = unsigned_address(load_word((void *)(end - 8 * return_words)));
        sp = end;
    }
    if (count > 0)
        *walk->registers =
            (struct registers){{[FRAME_PC] = pc, [FRAME_SP] = sp - shift, [FRAME_FP] = fp - shift}};
    walk->depth += count;
    return count;
}

static int step_by_offsets(struct walk_state *walk, struct rule rule)
{
    uint64_t *value = walk->registers->value;
    uintptr_t frame_end = value[rule.base_register] + rule.offset;
    size_t saved_bytes = rule.saved_bytes, left_bytes = frame_end - value[FRAME_SP];
    const uint8_t *end = target_bytes(walk->target, frame_end - saved_bytes, saved_bytes);
    /* In an epilogue the rule still names registers that have been popped. A copy of the stack
     * lacks their slots, but they hold their caller's values again. */
    if (!end && walk->interrupted && left_bytes >= 8 && left_bytes < saved_bytes)
        end = target_bytes(walk->target, value[FRAME_SP], saved_bytes = left_bytes);
    if (!end && (!HAS_LINK_REGISTER || saved_bytes))
        return WALK_BAD_FRAME;
    end = end ? end + saved_bytes : NULL;
    if (!HAS_LINK_REGISTER)
        value[FRAME_PC] = load_word(end - 8);
    value[FRAME_SP] = frame_end;
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++)
        if (rule.saved_at[i] && 8 * (size_t)rule.saved_at[i] <= saved_bytes)
            value[callee_saved[i]] = load_word(end - 8 * (size_t)rule.saved_at[i]);
    registers_return(walk->registers);
    walk->interrupted = false;
    return WALK_GOES_ON;
}

static int step_to_saved_registers(struct walk_state *walk, struct rule rule)
{
    const uint8_t *saved = target_bytes(
        walk->target, walk->registers->value[FRAME_SP] + rule.offset, sizeof *walk->registers);
    if (!saved)
        return WALK_BAD_FRAME;
    memcpy(walk->registers, saved, sizeof *walk->registers);
    walk->interrupted = true;
    return WALK_GOES_ON;
}

/* Every kind of step but the usual one. Returns WALK_GOES_ON or an enum walk_end. */
__attribute__((noinline)) static int step_otherwise(struct walk_state *walk, struct rule rule,
                                                    const struct code_object *object,
                                                    uintptr_t address)
{
    const struct target *target = walk->target;
    struct registers *registers = walk->registers;
    struct table_row row;
    switch (rule.kind) {
    case RULE_OUTERMOST:
        return WALK_COMPLETE;
    case RULE_BUSY:
        return WALK_BUSY;
    case RULE_SAVED_REGISTERS:
        return step_to_saved_registers(walk, rule);
    case RULE_ROW:
    case RULE_SIGNAL_ROW:
        if (!walker_row(walk->walker, target, object, address, rule, &row))
            return WALK_BUSY;
        walk->interrupted = rule.kind == RULE_SIGNAL_ROW;
        return table_replay(&walk->walker->libunwind, target, &row, registers) ? WALK_GOES_ON
                                                                               : WALK_BAD_FRAME;
    default:
        if (target->initial_stack_pointer &&
            target->initial_stack_pointer + 32 - registers->value[FRAME_SP] <= 64)
            return WALK_COMPLETE;
        /* A run may have lost the register. */
        if (rule_is_inferred(rule) && !registers->value[rule.base_register])
            return WALK_BAD_FRAME;
        enum tableless_step step = tableless_step(target, rule, &walk->interrupted, registers);
        if (step == STEP_TAKEN)
            return WALK_GOES_ON;
        /* Something has called any code that was generated. */
        return step == STEP_OUTERMOST && object->fingerprint ? WALK_COMPLETE : WALK_NO_TABLE;
    }
}

/* Some assembly has a table that says nothing of what it pushes, as glibc's arithmetic does. */
static bool has_empty_table(const struct walk_state *walk, struct rule rule)
{
    uint64_t top;
    return walk->depth == 0 && rule.base_register == FRAME_SP && rule.offset == 8 &&
           target_word(walk->target, walk->registers->value[FRAME_SP], &top) &&
           !follows_call(walk->target, top);
}

/* Turns to the instructions where a RULE_OFFSETS cannot work. Too rare to be worth caching. */
__attribute__((noinline)) static struct rule reconsider(const struct walk_state *walk,
                                                        const struct code_object *object,
                                                        uintptr_t address, struct rule rule)
{
    struct rule inferred = rule;
    if (walk->interrupted && has_empty_table(walk, rule)) {
        inferred = infer_rule(walk->target, object, walk->registers, true, &(struct code_range){0});
    } else if (rule.base_register == FRAME_FP && !walk->registers->value[FRAME_FP]) {
        /* Of a thread that is blocked, the kernel tells only the pc and the stack pointer. */
        struct decoded_row decoded;
        table_decode(&walk->walker->libunwind, walk->target, object, address, &decoded);
        inferred = infer_rule_from_entry(walk->target, object, walk->registers, decoded.function);
    }
    return rule_is_inferred(inferred) ? inferred : rule;
}

static enum walk_end walk_frames(struct walk_state *walk, bool in_runs)
{
    static const struct code_object no_object;
    const struct code_object *object = &no_object;
    const struct target *target = walk->target;
    const uint64_t *value = walk->registers->value;
    walk->depth = 0;
    walk->interrupted = true;
    for (uint32_t steps = 0, switches = 0; steps < MOST_STEPS; steps++) {
        if (in_runs && !walk->interrupted && !object->is_hidden)
            steps += walk_plain_frames(walk, object);
        uintptr_t address = value[FRAME_PC] - !walk->interrupted, stack = value[FRAME_SP];
        if (!object_holds(object, address))
            object = object_at(walk, address);
        struct rule rule =
            walker_rule(walk->walker, target, object, walk->registers, walk->interrupted);
        if (!in_runs && rule.kind == RULE_OFFSETS)
            rule = reconsider(walk, object, address, rule);
        /* A wrong table yields a return address that is none. */
        if (rule.kind >= RULE_INFERRED && !walk->interrupted && !follows_call(target, address + 1))
            return WALK_BAD_FRAME;

        if (!object->is_hidden || (steps == 0 && !target->stand_in))
            put_frame(walk->frames, walk->depth++, object, address);
        else if (steps == 0)
            add_frame_at(walk, target->stand_in);

        int end = rule.kind == RULE_OFFSETS ? step_by_offsets(walk, rule)
                                            : step_otherwise(walk, rule, object, address);
        if (end != WALK_GOES_ON)
            return end;
        if (value[FRAME_SP] <= stack && ++switches > MOST_STACK_SWITCHES)
            return WALK_BAD_FRAME;
        if (target->floor && target->floor >= stack && target->floor < value[FRAME_SP] &&
            !walk->interrupted) {
            if (steps == 0)
                walk->depth = 0;
            else
                add_frame_at(walk, target->body);
            return WALK_COMPLETE;
        }
    }
    return WALK_TOO_DEEP;
}

enum walk_end unwind(struct walker *walker, const struct target *target,
                     struct registers *registers, struct frame frames[UNWIND_MAX_FRAMES],
                     uint32_t *count)
{
    struct registers first = *registers;
    struct walk_state walk;
    walk.walker = walker;
    walk.target = target;
    walk.registers = registers;
    walk.frames = frames;
    walk.object_count = 0;
    enum walk_end end = walk_frames(&walk, true);
    /* Again with care: a frame may have needed a register that a run did not follow. */
    if (end == WALK_BAD_FRAME) {
        walk.registers = &first;
        end = walk_frames(&walk, false);
    }
    if (walk.depth > STACK_MAX_FRAMES)
        close_gap(&walk);
    *count = walk.depth;
    return end;
}
