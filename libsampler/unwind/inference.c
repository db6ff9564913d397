#include "unwind/inference.h"

#include "unwind/link_inference.h"
#include "unwind/simulation.h"

enum {
    MOST_INSTRUCTIONS = 1 << 15, /* for each of the three ways */
    LONG_SEARCH = 1 << 12,
    MOST_EXITS = 4,
    MOST_ENTRIES = 32,
    LONGEST_FUNCTION = 64 << 10,
    LONGEST_SWITCH = 32,
    LONGEST_STRETCH = 1024,
};

static const struct rule no_rule = {.kind = RULE_NO_TABLE};

struct inference {
    const struct registers *registers;
    uintptr_t pc;
    bool interrupted;
    struct code_reader reader;
    struct code_paths paths;
    struct simulation simulation;
};

/* What one path to an exit says. */
struct finding {
    struct rule rule;
    /* If not 0, a call that returns here was made with no frame at all. That is also how it looks
     * when a path runs on, past a call that never returns, into the next function. */
    uintptr_t frameless_call;
};

static uint8_t words_below(struct value frame_end, struct value slot)
{
    uint32_t below = (uint32_t)value_offset(frame_end) - (uint32_t)value_offset(slot);
    bool fits = values_are_related(frame_end, slot) && below % 8 == 0 && below / 8 > 1 &&
                below / 8 < REGISTER_LINKED;
    return fits ? below / 8 : REGISTER_LOST;
}

/* The rule at the origin of a simulation that has come to its function's exit. */
static struct rule rule_before(struct simulation *simulation)
{
    struct value top = simulation->registers[FRAME_SP], frame_end = value_plus(top, 8);
    if (top.symbol >= FRAME_PC || top.loads > 1)
        return no_rule;
    /* A return address that the path has written itself is a jump. */
    struct value returns_to = simulated_load(simulation, top);
    if (!returns_to.loads || !values_are_equal(value_address(returns_to), top))
        return no_rule;
    /* Code that puts this stack away and takes up another switches between coroutines. */
    if (simulation->has_copied_stack_pointer && top.symbol != FRAME_SP && top.symbol != FRAME_FP)
        return no_rule;
    struct rule rule = {.kind = top.loads ? RULE_INFERRED_INDIRECT : RULE_INFERRED,
                        .base_register = top.symbol,
                        .offset = (int32_t)frame_end.offsets[0],
                        .addend = top.loads ? frame_end.offsets[1] : 0};
    if (top.loads ? frame_end.offsets[1] > UINT16_MAX : top.symbol == FRAME_SP && rule.offset < 8)
        return no_rule;
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++) {
        struct value value = simulation->registers[callee_saved[i]];
        if (value.loads && value_offset(value) == 0)
            rule.saved_at[i] = words_below(frame_end, value_address(value));
        else if (!values_are_equal(value, (struct value){.symbol = callee_saved[i]}))
            rule.saved_at[i] = REGISTER_LOST;
    }
    /* V8's interpreter takes the frame pointer back through itself, but pops by the stack's. */
    const struct value link = {.symbol = FRAME_FP, .loads = 1};
    if (rule.saved_at[SAVED_FP] == REGISTER_LOST &&
        values_are_equal(simulation->registers[FRAME_FP], link))
        rule.saved_at[SAVED_FP] = REGISTER_LINKED;
    return rule;
}

/* The rule at the end of a simulation whose origin is its function's entry. */
static struct rule rule_after(const struct simulation *simulation)
{
    const struct value frame_end = {.symbol = FRAME_SP, .offsets = {8}};
    const struct value *registers = simulation->registers;
    uint8_t base = values_are_related(registers[FRAME_SP], frame_end) ? FRAME_SP : FRAME_FP;
    if (!values_are_related(registers[base], frame_end) || value_offset(registers[base]) > 0)
        return no_rule;
    struct rule rule = {.kind = RULE_INFERRED,
                        .base_register = base,
                        .offset = (int32_t)(8 - registers[base].offsets[0])};
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++) {
        const struct value first = {.symbol = callee_saved[i]};
        rule.saved_at[i] = values_are_equal(registers[callee_saved[i]], first) ? 0 : REGISTER_LOST;
        for (int n = 0; n < simulation->store_count && rule.saved_at[i] == REGISTER_LOST; n++)
            if (values_are_equal(simulation->stores[n].value, first))
                rule.saved_at[i] = words_below(frame_end, simulation->stores[n].address);
    }
    return rule;
}

static bool evaluate(const struct inference *inference, struct value value, uint64_t *number)
{
    if (value.symbol >= REGISTER_COUNT)
        return false;
    *number = inference->registers->value[value.symbol] + (int32_t)value.offsets[0];
    for (int i = 1; i <= value.loads; i++) {
        if (!target_word(inference->reader.target, *number, number))
            return false;
        *number += (int32_t)value.offsets[i];
    }
    return true;
}

/* Returns true if the indirect jump that was just reached is a tail call. Otherwise adds where it
 * leads, if that can be told. Registers are of use only to paths that start at the frame's pc. */
static bool follow_jump(struct inference *inference, const struct path_end *end)
{
    struct simulation *simulation = &inference->simulation;
    struct code_paths *paths = &inference->paths;
    const struct instruction *jump = &end->instruction;
    if (jump->source == NO_REGISTER)
        return false;
    struct value value = simulation->registers[jump->source];
    if (jump->operation == OP_JUMP_MEMORY)
        value = simulated_load(simulation, value_plus(value, jump->constant));
    /* The cases of a jump table come right after the jump. */
    if (value.is_sum) {
        paths_add(paths, end->block, end->address + jump->length, DOUBT_GUESS);
        return false;
    }
    uint64_t to;
    struct instruction call;
    if (paths->origin != inference->pc || !evaluate(inference, value, &to) || !to)
        return simulation->has_just_popped;
    if (call_before(inference->reader.target, to, &call))
        return false; /* a return in disguise, whose address has left the stack */
    if (!object_holds(inference->reader.object, to))
        return simulation->has_just_popped || (end->block == 0 && inference->interrupted);
    paths_add(paths, end->block, to, 0);
    return false;
}

static struct finding finding_at_exit(struct inference *inference)
{
    struct simulation *simulation = &inference->simulation;
    struct value top = simulation->registers[FRAME_SP];
    struct finding finding = {rule_before(simulation), 0};
    if (!inference->interrupted && values_are_equal(top, (struct value){.symbol = FRAME_SP}))
        finding.frameless_call = inference->pc;
    for (int i = 0; i < simulation->call_count; i++)
        if (values_are_equal(simulation->calls[i].stack_pointer, top))
            finding.frameless_call = simulation->calls[i].returns_to;
    return finding;
}

/* The ABI wants the stack aligned at a call, so only a routine's own helpers are called with no
 * frame. They are called directly and can be seen to return, or through a register. */
static bool is_known_to_return(struct inference *inference, uintptr_t returns_to)
{
    struct instruction call, next;
    if (!call_before(inference->reader.target, returns_to, &call) || call.operation == OP_CALL_SLOT)
        return false;
    if (!code_read(&inference->reader, returns_to, &next))
        return false;
    bool may_end_function = next.operation == OP_PADDING || returns_to % FUNCTION_ALIGNMENT == 0;
    if (call.operation == OP_CALL_POINTER)
        return next.operation != OP_PADDING;
    paths_begin(&inference->paths, &inference->reader, call.target, 0);
    for (struct path_end end; paths_next_end(&inference->paths, &end);) {
        if (!simulate(&inference->simulation, &inference->paths, &end))
            return false;
        if (end.instruction.operation != OP_RETURN)
            follow_jump(inference, &end);
        else if (values_are_equal(inference->simulation.registers[FRAME_SP],
                                  (struct value){.symbol = FRAME_SP}))
            return !may_end_function || inference->simulation.call_count == 0;
    }
    return false;
}

static bool rules_conflict(struct rule a, struct rule b)
{
    return a.kind == b.kind && a.base_register == b.base_register &&
           (a.offset != b.offset || a.addend != b.addend);
}

/* Whether the code that runs straight into the pc has loaded the stack pointer from elsewhere. */
static bool has_just_switched_stacks(struct inference *inference)
{
    for (uintptr_t start = inference->pc - 1; inference->pc - start <= LONGEST_SWITCH; start--) {
        struct instruction next;
        if (!code_read(&inference->reader, start, &next) || next.destination != FRAME_SP ||
            (next.operation != OP_LOAD && next.operation != OP_COPY) || next.source == FRAME_SP)
            continue;
        uintptr_t at = start;
        while (at < inference->pc && code_read(&inference->reader, at, &next) &&
               !instruction_is_final(&next))
            at += next.length;
        if (at == inference->pc)
            return true;
    }
    return false;
}

/* A path that passes no call and no guess is proof. Others must agree. */
static struct rule infer_from_exits(struct inference *inference)
{
    struct finding findings[MOST_EXITS];
    int count = 0;
    struct code_paths *paths = &inference->paths;
    paths_begin(paths, &inference->reader, inference->pc, 0);
    for (struct path_end end; count < MOST_EXITS && paths_next_end(paths, &end);) {
        enum operation operation = end.instruction.operation;
        if (!simulate(&inference->simulation, paths, &end) ||
            (operation != OP_RETURN && operation != OP_JUMP_SLOT && !follow_jump(inference, &end)))
            continue;
        findings[count] = finding_at_exit(inference);
        count += findings[count].rule.kind != RULE_NO_TABLE;
        if (count > 0 && paths->doubt == 0)
            break;
    }
    bool passes_call = paths->doubt > 0 || !inference->interrupted;
    struct rule rule = no_rule;
    for (int i = 0; i < count; i++) {
        if (findings[i].frameless_call &&
            !is_known_to_return(inference, findings[i].frameless_call))
            continue;
        if (rules_conflict(rule, findings[i].rule))
            return no_rule;
        rule = rule.kind == RULE_NO_TABLE ? findings[i].rule : rule;
    }
    /* A call on another stack that is not followed by a switch back is not meant to return. */
    bool keeps_stack = rule.kind == RULE_INFERRED && rule.base_register == FRAME_SP;
    return keeps_stack && passes_call && has_just_switched_stacks(inference) ? no_rule : rule;
}

/* Leaves the simulation of a path from `start` to the frame's pc, if there is one. */
static bool simulate_from(struct inference *inference, uintptr_t start)
{
    struct code_paths *paths = &inference->paths;
    paths_begin(paths, &inference->reader, start, inference->pc);
    for (struct path_end end; paths_next_end(paths, &end);) {
        enum operation operation = end.instruction.operation;
        bool has_arrived = end.address == inference->pc;
        if (!has_arrived && (operation == OP_RETURN || operation == OP_JUMP_SLOT))
            continue;
        if (!simulate(&inference->simulation, paths, &end))
            return false;
        if (has_arrived)
            return true;
        follow_jump(inference, &end);
    }
    return false;
}

/* Whether the code before an aligned address ends there, as it does before a function. */
static bool may_be_entry(struct code_reader *reader, uintptr_t address)
{
    struct instruction before;
    for (unsigned length = 1; length < INSTRUCTION_MAX_BYTES; length++)
        if (code_read(reader, address - length, &before) && before.length == length &&
            (before.operation == OP_PADDING || before.operation == OP_RETURN))
            return true;
    return false;
}

/* For functions that never return. */
static struct rule infer_from_entry(struct inference *inference)
{
    const struct target *target = inference->reader.target;
    uint64_t top;
    struct instruction call;
    /* Whatever a call goes to is an entry, even if this word is left over from an earlier one. */
    if (inference->interrupted &&
        target_word(target, inference->registers->value[FRAME_SP], &top) &&
        call_before(target, top, &call) && call.operation == OP_CALL &&
        simulate_from(inference, call.target) && inference->simulation.call_count == 0)
        return rule_after(&inference->simulation);

    /* From a label in mid-function, the stack would not seem aligned as the ABI wants at a call. */
    uintptr_t entry = (inference->pc - !inference->interrupted) & -(uintptr_t)FUNCTION_ALIGNMENT;
    for (int tries = 0;
         !inference->interrupted && tries < MOST_ENTRIES &&
         object_holds(inference->reader.object, entry) && inference->reader.instructions_left;
         entry -= FUNCTION_ALIGNMENT) {
        if (!may_be_entry(&inference->reader, entry))
            continue;
        tries++;
        if (!simulate_from(inference, entry))
            continue;
        struct rule rule = rule_after(&inference->simulation);
        if (rule.kind != RULE_NO_TABLE && rule.offset % STACK_ALIGNMENT == 0)
            return rule;
    }
    return no_rule;
}

/* The last resort, as in Go's runtime: the nearest prologue sets up a frame pointer, and leads
 * here.
 */
static struct rule infer_frame_pointer(struct inference *inference)
{
    for (uintptr_t at = inference->pc - 1; inference->pc - at < LONGEST_FUNCTION; at--) {
        const uint8_t *code = object_holds(inference->reader.object, at)
                                  ? target_pattern(inference->reader.target, at)
                                  : NULL;
        if (!code)
            break;
        if (!code_sets_frame_pointer(code))
            continue;
        if (!simulate_from(inference, at))
            break;
        /* Nothing on the way may have changed it again. */
        struct value pointer = inference->simulation.registers[FRAME_FP];
        if (pointer.symbol != FRAME_SP || pointer.loads)
            break;
        return (struct rule){.kind = RULE_FRAME_POINTER};
    }
    return no_rule;
}

/* A rule holds on for as long as nothing changes the registers that it depends on. */
static uintptr_t end_of_stretch(struct code_reader *reader, uintptr_t start, struct rule rule)
{
    uint32_t needed =
        1U << FRAME_SP | 1U << (rule_is_inferred(rule) ? rule.base_register : FRAME_FP);
    for (int i = 0; rule_is_inferred(rule) && i < CALLEE_SAVED_COUNT; i++)
        needed |=
            rule.saved_at[i] && rule.saved_at[i] != REGISTER_LINKED ? 0 : 1U << callee_saved[i];
    uintptr_t at = start;
    struct instruction instruction;
    while (at - start < LONGEST_STRETCH && code_read(reader, at, &instruction) &&
           !(instruction.written & needed) && instruction.operation <= OP_BRANCH)
        at += instruction.length;
    return at + 1;
}

/* The search's tables are left as they are, since clearing them takes longer than most searches. */
static void inference_init(struct inference *inference, const struct target *target,
                           const struct code_object *object, const struct registers *registers,
                           bool interrupted)
{
    inference->registers = registers;
    inference->pc = registers->value[FRAME_PC];
    inference->interrupted = interrupted;
    inference->reader = (struct code_reader){
        .target = target, .object = object, .instructions_left = MOST_INSTRUCTIONS};
}

struct rule infer_rule(const struct target *target, const struct code_object *object,
                       const struct registers *registers, bool interrupted,
                       struct code_range *covered)
{
    static struct rule (*const ways[])(struct inference *) = {infer_from_exits, infer_from_entry,
                                                              infer_frame_pointer};
    struct inference inference;
    inference_init(&inference, target, object, registers, interrupted);
    *covered = (struct code_range){0};
    if (HAS_LINK_REGISTER)
        return infer_link_rule(target, object, inference.pc, interrupted);
    const uint8_t *code = interrupted ? NULL : target_pattern(target, inference.pc);
    if (code && code_ends_thread(code))
        return (struct rule){.kind = RULE_OUTERMOST};

    struct rule rule = no_rule;
    uint32_t spent = 0;
    for (size_t i = 0; i < sizeof ways / sizeof *ways && rule.kind == RULE_NO_TABLE; i++) {
        rule = ways[i](&inference);
        spent += MOST_INSTRUCTIONS - inference.reader.instructions_left;
        inference.reader.instructions_left = MOST_INSTRUCTIONS;
    }
    /* A search that fails here might succeed a little further on, but a long one is not repeated.
     */
    if (interrupted && (rule.kind != RULE_NO_TABLE || spent > LONG_SEARCH))
        *covered = (struct code_range){inference.pc,
                                       end_of_stretch(&inference.reader, inference.pc, rule)};
    return rule;
}

/* A path may avoid an alloca that the program took. */
static bool has_fixed_frame(struct code_reader *reader, struct code_range function)
{
    struct instruction next;
    for (uintptr_t at = function.start; at < function.end; at += next.length) {
        if (!code_read(reader, at, &next))
            return false;
        bool is_fixed = next.operation == OP_COPY
                            ? next.source == FRAME_SP || next.source == FRAME_FP
                            : next.operation >= OP_PUSH && next.operation <= OP_LEAVE;
        if (next.written & 1U << FRAME_SP && !is_fixed)
            return false;
    }
    return true;
}

struct rule infer_rule_from_entry(const struct target *target, const struct code_object *object,
                                  const struct registers *registers, struct code_range function)
{
    struct inference inference;
    inference_init(&inference, target, object, registers, false);
    if (HAS_LINK_REGISTER || !has_fixed_frame(&inference.reader, function) ||
        !simulate_from(&inference, function.start))
        return no_rule;
    /* The table of a function's cold part starts in mid-frame, and so sets up no frame pointer. */
    const struct value *values = inference.simulation.registers;
    return values_are_related(values[FRAME_FP], values[FRAME_SP]) &&
                   values[FRAME_SP].symbol == FRAME_SP
               ? rule_after(&inference.simulation)
               : no_rule;
}
