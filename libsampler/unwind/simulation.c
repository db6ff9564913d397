#include "unwind/simulation.h"

enum { LONGEST_PROBE_LOOP = 32 };

bool values_are_related(struct value a, struct value b)
{
    bool related = a.symbol == b.symbol && a.loads == b.loads;
    for (int i = 0; related && i < a.loads; i++)
        related = a.offsets[i] == b.offsets[i];
    return related;
}

bool values_are_equal(struct value a, struct value b)
{
    return values_are_related(a, b) && value_offset(a) == value_offset(b);
}

static struct value unknown(struct simulation *simulation)
{
    if (simulation->symbol_count == UINT16_MAX)
        simulation->symbol_count = REGISTER_COUNT;
    return (struct value){.symbol = simulation->symbol_count++};
}

static struct store *find_store(struct simulation *simulation, struct value address)
{
    for (int i = 0; i < simulation->store_count; i++)
        if (values_are_equal(simulation->stores[i].address, address))
            return &simulation->stores[i];
    return NULL;
}

static uint32_t slot_bit(struct value address)
{
    return ((uint32_t)value_offset(address) / 8 + (address.symbol * 3U + address.loads) * 701) %
           SLOT_BITS;
}

struct value simulated_load(struct simulation *simulation, struct value address)
{
    const struct store *store = find_store(simulation, address);
    if (store)
        return store->value;
    uint32_t bit = slot_bit(address);
    if (simulation->forgotten[bit / 64] >> bit % 64 & 1 || address.loads == MOST_LOADS ||
        address.symbol >= REGISTER_COUNT)
        return unknown(simulation);
    address.loads++;
    address.is_sum = false;
    return address;
}

static void store(struct simulation *simulation, struct value address, struct value value)
{
    struct store *store = find_store(simulation, address);
    bool may_be_saved =
        value.symbol < FRAME_PC &&
        (!value.loads || values_are_equal(address, simulation->registers[FRAME_SP]));
    bool is_on_stack = values_are_related(address, simulation->registers[FRAME_SP]) ||
                       values_are_related(address, simulation->registers[FRAME_FP]);
    if (!store && is_on_stack && may_be_saved && simulation->store_count < MOST_STORES)
        store = &simulation->stores[simulation->store_count++];
    uint32_t bit = slot_bit(address);
    if (store)
        *store = (struct store){address, value};
    else if (is_on_stack)
        simulation->forgotten[bit / 64] |= UINT64_C(1) << bit % 64;
}

static struct value pop(struct simulation *simulation)
{
    struct value *top = &simulation->registers[FRAME_SP], value = simulated_load(simulation, *top);
    struct store *used = find_store(simulation, *top);
    if (used)
        *used = simulation->stores[--simulation->store_count];
    *top = value_plus(*top, 8);
    simulation->has_just_popped = true;
    return value;
}

static void note_call(struct simulation *simulation, uintptr_t returns_to)
{
    struct value top = simulation->registers[FRAME_SP];
    int at = 0;
    while (at < simulation->call_count && at < MOST_CALL_DEPTHS - 1 &&
           !values_are_equal(simulation->calls[at].stack_pointer, top))
        at++;
    simulation->calls[at] = (struct simulated_call){top, returns_to};
    simulation->call_count += at == simulation->call_count;
}

/* A loop that touches each page of a large frame moves the stack pointer on every turn. */
static bool closes_probe_loop(struct code_reader *reader, uintptr_t address,
                              const struct instruction *branch)
{
    struct instruction first;
    return address - branch->target <= LONGEST_PROBE_LOOP &&
           code_read(reader, branch->target, &first) && first.destination == FRAME_SP &&
           first.operation == OP_COPY && first.source == FRAME_SP && first.constant < 0;
}

/* A call is taken to keep all registers but its result's. Code that relies on one after a call
 * knows that the callee keeps it, whatever the ABI says. */
static void execute(struct simulation *simulation, const struct code_paths *paths,
                    uintptr_t address, const struct instruction *instruction)
{
    struct value *registers = simulation->registers, *top = &registers[FRAME_SP];
    uint8_t to = instruction->destination, from = instruction->source;
    simulation->has_copied_stack_pointer |=
        from == FRAME_SP && to != FRAME_SP && instruction->operation != OP_LOAD &&
        (instruction->operation == OP_STORE || instruction->constant == 0);
    struct value value;
    switch (instruction->operation) {
    case OP_COPY:
        simulation->has_just_popped |=
            to == FRAME_SP && from == FRAME_SP && instruction->constant > 0;
        registers[to] = value_plus(registers[from], instruction->constant);
        return;
    case OP_SUM:
        registers[to] = unknown(simulation);
        registers[to].is_sum = true;
        return;
    case OP_ADDRESS:
        registers[to] = value_plus((struct value){.symbol = FRAME_PC},
                                   (int64_t)(instruction->target - paths->origin));
        return;
    case OP_LOAD:
        registers[to] =
            simulated_load(simulation, value_plus(registers[from], instruction->constant));
        return;
    case OP_STORE:
        store(simulation, value_plus(registers[to], instruction->constant), registers[from]);
        return;
    case OP_PUSH:
        value = from == NO_REGISTER ? unknown(simulation) : registers[from];
        *top = value_plus(*top, -8);
        store(simulation, *top, value);
        return;
    case OP_POP:
        value = pop(simulation);
        if (to != NO_REGISTER)
            registers[to] = value;
        return;
    case OP_LEAVE:
        *top = registers[FRAME_FP];
        registers[FRAME_FP] = pop(simulation);
        return;
    default:
        break;
    }
    if (instruction_is_call(instruction))
        note_call(simulation, address + instruction->length);
    if (instruction->operation == OP_BRANCH &&
        closes_probe_loop(paths->reader, address, instruction))
        *top = unknown(simulation);
    for (uint32_t written = instruction->written; written; written &= written - 1)
        registers[__builtin_ctz(written)] = unknown(simulation);
}

bool simulate(struct simulation *simulation, struct code_paths *paths, const struct path_end *end)
{
    *simulation = (struct simulation){.symbol_count = REGISTER_COUNT};
    for (int i = 0; i < REGISTER_COUNT; i++)
        simulation->registers[i].symbol = i;
    struct path_cursor path = path_start(paths, end);
    while (path_next(&path)) {
        execute(simulation, paths, path.address, &path.instruction);
        simulation->has_just_popped &= !instruction_ends_block(&path.instruction);
    }
    return path.has_arrived;
}
