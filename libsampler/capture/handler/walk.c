#include "capture/handler/walk.h"

#include "capture/handler/modules.h"
#include "capture/handler/rule_cache.h"
#include "capture/handler/tableless.h"

#include <string.h>

enum {
    OBJECTS_PER_WALK = 8,
    MOST_STEPS = 1 << 20,
    MOST_STACK_SWITCHES = 32,
    KEPT_AT_EACH_END = STACK_MAX_FRAMES / 2,
};

extern void *__libc_stack_end;

/* The objects that this walk has met. They are on its stack, so they cannot be unloaded. */
struct met_objects {
    uint32_t count;
    struct code_object objects[OBJECTS_PER_WALK], anonymous;
};

static const struct code_object *object_at(struct met_objects *met, uintptr_t address)
{
    const struct code_object *lasting = lasting_object_at(address);
    if (lasting)
        return lasting;
    for (uint32_t i = 0; i < met->count && i < OBJECTS_PER_WALK; i++)
        if (object_holds(&met->objects[i], address))
            return &met->objects[i];
    struct code_object found;
    object_find(address, &found);
    if (found.fingerprint)
        return memcpy(&met->objects[met->count++ % OBJECTS_PER_WALK], &found, sizeof found);
    if (!met->anonymous.module)
        met->anonymous.module = module_for_anonymous_code();
    return &met->anonymous;
}

/* Past the limit, the outer half becomes a ring that holds the outermost frames so far. */
static inline void add_frame(struct walk *walk, uint32_t depth, const struct code_object *object,
                             uintptr_t address)
{
    uint32_t at = depth < STACK_MAX_FRAMES ? depth : KEPT_AT_EACH_END + depth % KEPT_AT_EACH_END;
    walk->frames[at] = (struct frame){.address = address - object->bias, .module = object->module};
}

static bool step_by_offsets(struct rule rule, struct registers *registers, struct memory *memory)
{
    uintptr_t frame_end = registers->value[rule.base_register] + rule.offset;
    if (!memory_is_readable(memory, frame_end - rule.saved_bytes, rule.saved_bytes))
        return false;
    registers->value[RIP] = word_at(frame_end - 8);
    registers->value[RSP] = frame_end;
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++)
        if (rule.saved_at[i])
            registers->value[callee_saved[i]] = word_at(frame_end - 8 * rule.saved_at[i]);
    return true;
}

static inline uintptr_t select_without_branch(bool condition, uintptr_t then, uintptr_t otherwise)
{
    return otherwise ^ ((then ^ otherwise) & -(uintptr_t)condition);
}

/* Nearly every frame is a caller in the same object as its callee, lies on the thread's own stack,
 * and has a recent rule that is based on rsp or rbp. This adds a run of such frames, and returns
 * how many. It follows only those two registers, and zeroes the others. */
static uint32_t walk_plain_frames(struct walk *walk, const struct code_object *shared_object,
                                  struct registers *registers, uint32_t depth)
{
    const struct code_object object = *shared_object;
    uintptr_t pc = registers->value[RIP], sp = registers->value[RSP], bp = registers->value[RBP];
    uintptr_t top = walk->floor > sp ? walk->floor : walk->memory.stack_high;
    if (sp < walk->memory.stack_low || top > walk->memory.stack_high)
        return 0;
    uint32_t count = 0;
    for (; count < MOST_STEPS && object_holds(&object, pc - 1); count++) {
        union cached_rule cached;
        if (!find_recent_rule(&object, pc - 1, &cached))
            break;
        const struct rule rule = cached.rule;
        uintptr_t end = select_without_branch(rule.base_register == RBP, bp, sp) + rule.offset;
        if (rule.kind != RULE_OFFSETS || (rule.base_register | 1) != RSP || end > top ||
            end < sp + rule.saved_bytes)
            break;
        add_frame(walk, depth + count, &object, pc - 1);
        uintptr_t bp_words = rule.saved_at[SAVED_RBP];
        bp = select_without_branch(bp_words, word_at(end - 8 * (bp_words | !bp_words)), bp);
        pc = word_at(end - 8);
        sp = end;
    }
    if (count > 0)
        *registers = (struct registers){.value = {[RIP] = pc, [RSP] = sp, [RBP] = bp}};
    return count;
}

static void close_gap(struct walk *walk, uint32_t depth)
{
    struct frame ring[KEPT_AT_EACH_END], *outer = &walk->frames[KEPT_AT_EACH_END];
    memcpy(ring, outer, sizeof ring);
    *outer++ = (struct frame){.module = module_for_gaps()};
    for (uint32_t i = 0; i < KEPT_AT_EACH_END; i++)
        outer[i] = ring[(depth + i) % KEPT_AT_EACH_END];
}

enum { WALK_GOES_ON = WALK_ENDS };

/* Every kind of step but the usual one. Returns WALK_GOES_ON or an enum walk_end. */
__attribute__((noinline)) static int step_otherwise(struct rule rule, bool *interrupted,
                                                    struct registers *registers,
                                                    struct memory *memory)
{
    switch (rule.kind) {
    case RULE_OUTERMOST:
        return WALK_COMPLETE;
    case RULE_BUSY:
        return WALK_BUSY;
    case RULE_ROW:
    case RULE_SIGNAL_ROW:
        *interrupted = rule.kind == RULE_SIGNAL_ROW;
        return rule_replay(rule, registers, memory) ? WALK_GOES_ON : WALK_BAD_FRAME;
    default:
        /* The loader's entry point, under the libraries' constructors, has no table. */
        if ((uintptr_t)__libc_stack_end + 32 - registers->value[RSP] <= 64)
            return WALK_COMPLETE;
        if (!tableless_step(rule, interrupted, registers, memory))
            return WALK_NO_TABLE;
        return registers->value[RIP] ? WALK_GOES_ON : WALK_COMPLETE;
    }
}

static enum walk_end walk_frames(struct walk *walk, struct registers *registers, bool in_runs,
                                 uint32_t *depth)
{
    *depth = 0;
    struct met_objects met;
    met.count = 0;
    met.anonymous = (struct code_object){0};
    const struct code_object *object = &lasting_objects[OBJECT_EXECUTABLE];
    bool interrupted = true;
    for (uint32_t steps = 0, switches = 0; steps < MOST_STEPS; steps++) {
        if (in_runs && !interrupted && object != &lasting_objects[OBJECT_SAMPLER]) {
            uint32_t added = walk_plain_frames(walk, object, registers, *depth);
            *depth += added;
            steps += added;
        }
        uintptr_t address = registers->value[RIP] - !interrupted, stack = registers->value[RSP];
        if (!object_holds(object, address))
            object = object_at(&met, address);
        struct rule rule = rule_for(object, address, interrupted, &walk->memory);
        /* A wrong table yields a return address that is none. */
        if ((rule.kind == RULE_FRAME_POINTER || rule.kind == RULE_NO_TABLE) && !interrupted &&
            !follows_call(address + 1, &walk->memory))
            return WALK_BAD_FRAME;

        if (object != &lasting_objects[OBJECT_SAMPLER] || (steps == 0 && !walk->wrapped_function))
            add_frame(walk, (*depth)++, object, address);
        else if (steps == 0)
            add_frame(walk, (*depth)++, object_at(&met, walk->wrapped_function),
                      walk->wrapped_function);

        if (rule.kind != RULE_OFFSETS) {
            int end = step_otherwise(rule, &interrupted, registers, &walk->memory);
            if (end != WALK_GOES_ON)
                return end;
        } else if (step_by_offsets(rule, registers, &walk->memory)) {
            interrupted = false;
        } else {
            return WALK_BAD_FRAME;
        }
        if (registers->value[RSP] <= stack && ++switches > MOST_STACK_SWITCHES)
            return WALK_BAD_FRAME;
        if (walk->floor >= stack && walk->floor < registers->value[RSP] && !interrupted) {
            if (steps == 0)
                *depth = 0;
            else
                add_frame(walk, (*depth)++, object_at(&met, walk->body), walk->body);
            return WALK_COMPLETE;
        }
    }
    return WALK_TOO_DEEP;
}

void walk_stack(struct walk *walk, struct registers *registers)
{
    uint32_t depth;
    memory_begin_walk(&walk->memory, registers->value[RSP]);
    struct registers first = *registers;
    walk->end = walk_frames(walk, registers, true, &depth);
    /* A frame may have been based on a register that a run did not follow. */
    if (walk->end == WALK_BAD_FRAME)
        walk->end = walk_frames(walk, &first, false, &depth);
    if (depth > STACK_MAX_FRAMES)
        close_gap(walk, depth);
    walk->count = depth > STACK_MAX_FRAMES ? STACK_MAX_FRAMES + 1 : depth;
}
