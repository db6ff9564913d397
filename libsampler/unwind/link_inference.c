#include "unwind/link_inference.h"

#include "unwind/code_paths.h"

enum { MOST_INSTRUCTIONS = 1 << 14, MOST_EXITS = 4, MOST_STORES = 16, LONGEST_PROLOGUE = 16 };

static const struct rule no_rule = {.kind = RULE_NO_TABLE};

/* A register's value at the origin plus `offset`, or the word that lay at that address. */
struct term {
    enum { TERM_UNKNOWN, TERM_SUM, TERM_LOADED } kind;
    uint8_t base;
    int64_t offset;
};

struct run {
    struct term registers[REGISTER_COUNT];
    uint32_t store_count;
    struct {
        struct term address, value;
    } stores[MOST_STORES];
    bool has_lost_store;
};

static struct term plus(struct term term, int64_t constant)
{
    term.offset += constant;
    return term.kind == TERM_SUM || !constant ? term : (struct term){0};
}

static bool is_same_sum(struct term a, struct term b)
{
    return a.kind == TERM_SUM && b.kind == TERM_SUM && a.base == b.base && a.offset == b.offset;
}

static bool is_on_stack(struct term address)
{
    return address.kind == TERM_SUM && (address.base == FRAME_SP || address.base == FRAME_FP);
}

static struct term load(const struct run *run, struct term address)
{
    for (uint32_t i = run->store_count; i-- > 0;)
        if (is_same_sum(run->stores[i].address, address))
            return run->stores[i].value;
    if (!is_on_stack(address) || run->has_lost_store)
        return (struct term){0};
    address.kind = TERM_LOADED;
    return address;
}

/* Only the registers that link frames are worth a place, since their slots are used for no other.
 */
static void store(struct run *run, struct term address, uint8_t number)
{
    if (!is_on_stack(address) || (number != FRAME_RETURN && number != FRAME_FP))
        return;
    run->has_lost_store |= run->store_count == MOST_STORES;
    if (run->has_lost_store)
        return;
    run->stores[run->store_count].address = address;
    run->stores[run->store_count++].value = run->registers[number];
}

static void execute(struct run *run, const struct instruction *instruction)
{
    struct term *registers = run->registers, values[2] = {0};
    enum operation operation = instruction->operation;
    uint8_t to = instruction->destination, from = instruction->source;
    uint8_t base = operation == OP_LOAD ? from : operation == OP_STORE ? to : NO_REGISTER;
    struct term first = base == NO_REGISTER ? (struct term){0} : registers[base];
    struct term address = plus(first, instruction->constant);
    if (operation == OP_COPY) {
        values[0] = plus(registers[from], instruction->constant);
    } else if (operation == OP_LOAD) {
        values[0] = load(run, address);
        values[1] = load(run, plus(address, 8));
    } else if (operation == OP_STORE) {
        store(run, address, from);
        store(run, plus(address, 8), instruction->partner);
    }
    for (uint32_t written = instruction->written; written; written &= written - 1)
        registers[__builtin_ctz(written)] = (struct term){0};
    if (instruction->advance)
        registers[base] = plus(first, instruction->advance);
    if (operation == OP_COPY || operation == OP_LOAD)
        registers[to] = values[0];
    if (operation == OP_LOAD && instruction->partner != NO_REGISTER)
        registers[instruction->partner] = values[1];
}

static bool run_path(struct run *run, struct code_paths *paths, const struct path_end *end,
                     bool interrupted)
{
    *run = (struct run){0};
    for (int i = 0; i < FRAME_PC; i++)
        if (i == FRAME_SP || i == FRAME_FP || (i == FRAME_RETURN && interrupted))
            run->registers[i] = (struct term){TERM_SUM, i, 0};
    struct path_cursor path = path_start(paths, end);
    while (path_next(&path))
        execute(run, &path.instruction);
    return path.has_arrived;
}

static uint8_t saved_at(struct term value, uint8_t number, struct term frame_end)
{
    if (is_same_sum(value, (struct term){TERM_SUM, number, 0}))
        return 0;
    int64_t below = frame_end.offset - value.offset;
    bool fits = value.kind == TERM_LOADED && value.base == frame_end.base && below > 0 &&
                below % 8 == 0 && below / 8 < REGISTER_LINKED;
    return fits ? below / 8 : REGISTER_LOST;
}

static struct rule rule_at_exit(const struct run *run, const struct target *target,
                                const struct path_end *end)
{
    const uint8_t *code = target_pattern(target, end->address);
    bool returns = end->instruction.operation == OP_RETURN;
    int pushed = returns ? 0 : code ? code_tail_call_pushes(code) : -1;
    struct term frame_end = plus(run->registers[FRAME_SP], pushed);
    if (pushed < 0 || (returns && end->instruction.source != FRAME_RETURN) ||
        !is_on_stack(frame_end) || frame_end.offset < 0 || frame_end.offset > INT32_MAX)
        return no_rule;
    struct rule rule = {.kind = RULE_INFERRED,
                        .base_register = frame_end.base,
                        .offset = (int32_t)frame_end.offset};
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++) {
        bool is_followed = callee_saved[i] == FRAME_RETURN || callee_saved[i] == FRAME_FP;
        rule.saved_at[i] =
            is_followed ? saved_at(run->registers[callee_saved[i]], callee_saved[i], frame_end)
                        : REGISTER_LOST;
    }
    return rule.saved_at[0] == REGISTER_LOST ? no_rule : rule;
}

/* A path that passes no call is proof. Others must agree. */
static struct rule infer_from_exits(struct code_reader *reader, uintptr_t pc, bool interrupted)
{
    struct code_paths paths;
    struct run run;
    struct rule rule = no_rule;
    paths_begin(&paths, reader, pc, 0);
    struct path_end end;
    for (int count = 0; count < MOST_EXITS && paths_next_end(&paths, &end);) {
        struct rule found = run_path(&run, &paths, &end, interrupted)
                                ? rule_at_exit(&run, reader->target, &end)
                                : no_rule;
        if (found.kind == RULE_NO_TABLE)
            continue;
        if (count++ && found.base_register == rule.base_register && found.offset != rule.offset)
            return no_rule;
        rule = count == 1 ? found : rule;
        if (paths.doubt == 0 && interrupted)
            break;
    }
    return rule;
}

struct rule infer_link_rule(const struct target *target, const struct code_object *object,
                            uintptr_t pc, bool interrupted)
{
    const uint8_t *code = target_pattern(target, pc);
    /* The outside engine also meets a thread inside the call that ends a handler. */
    for (ptrdiff_t done = 0; code && done <= (interrupted ? 2 : 0); done++)
        if (code_returns_from_signal(code - done * INSTRUCTION_MAX_BYTES))
            return (struct rule){.kind = RULE_SAVED_REGISTERS, .offset = SIGNAL_REGISTERS_OFFSET};
    if (code && !interrupted && code_ends_thread(code))
        return (struct rule){.kind = RULE_OUTERMOST};
    struct code_reader reader = {
        .target = target, .object = object, .instructions_left = MOST_INSTRUCTIONS};
    return infer_from_exits(&reader, pc, interrupted);
}

bool follows_frame_change(const struct target *target, const struct code_object *object,
                          uintptr_t pc)
{
    struct code_reader reader = {
        .target = target, .object = object, .instructions_left = LONGEST_PROLOGUE};
    struct instruction before;
    /* A stub may have done so, on its way to this entry. */
    if (code_read(&reader, pc, &before) &&
        (before.operation == OP_PADDING || before.operation == OP_LANDING))
        return true;
    while (code_read(&reader, pc -= INSTRUCTION_MAX_BYTES, &before) &&
           !instruction_is_final(&before) && !instruction_is_call(&before))
        if (before.written & (1U << FRAME_SP | 1U << FRAME_FP))
            return true;
    return false;
}
