#include "symbols/dwarf/lines.h"

#include "symbols/dwarf/files.h"

struct row {
    uint64_t address, file, line, column;
};

/* The state machine of DWARF 5, section 6.2, less the registers that do not locate source. */
struct machine {
    struct cursor program;
    unsigned instruction_size, line_range, opcode_base;
    int line_base;
    struct cursor operand_counts;
    struct row row, previous;
    bool in_sequence;

    struct unit *unit;
    struct places places, ahead;
    uint64_t wanted; /* the first address ahead */
    GArray *starts;  /* NULL unless they are asked for */
};

struct line_table unit_line_table(struct unit *unit)
{
    g_auto(Attribute) attribute = die_attribute(unit->root, DW_AT_stmt_list);
    if (!attribute.entry)
        return (struct line_table){0};
    struct line_table table = {.offset = attribute_number(unit, attribute)};
    struct cursor whole = dwarf_record_at(unit->sections->spans[SECTION_LINE], table.offset);
    table.length_size = dwarf_length_size(whole);
    size_t offset_size = table.length_size == 12 ? 8 : 4;
    unsigned version = cursor_integer(whole, table.length_size, 2);
    size_t header_length_at = table.length_size + (version >= 5 ? 4 : 2);
    table.parameters_at = header_length_at + offset_size;
    table.version = version;
    struct cursor rest = cursor_part(whole, table.parameters_at,
                                     cursor_integer(whole, header_length_at, offset_size));
    if (version < 2 || version > 5 || !rest.size) {
        unit->reader->failed = true;
        return (struct line_table){0};
    }
    table.header = cursor_part(whole, 0, table.parameters_at + rest.size);
    table.program = cursor_from(whole, table.header.size);
    return table;
}

static bool read_parameters(struct machine *machine, struct line_table table)
{
    struct cursor fields = cursor_from(table.header, table.parameters_at);
    machine->instruction_size = cursor_integer(fields, 0, 1);
    fields = cursor_from(fields, table.version >= 4 ? 3 : 2);
    machine->line_base =
        (int8_t)cursor_integer(fields, 0, 1); /* NOLINT(bugprone-signed-char-misuse) */
    machine->line_range = cursor_integer(fields, 1, 1);
    machine->opcode_base = cursor_integer(fields, 2, 1);
    machine->operand_counts = cursor_from(fields, 3);
    return machine->line_range != 0 && machine->opcode_base != 0;
}

static void look_ahead(struct machine *machine, struct places ahead)
{
    machine->ahead = ahead;
    machine->wanted = ahead.begin != ahead.end ? ahead.begin->address : UINT64_MAX;
}

/* Gives the previous row to the places that the present one has passed. */
static void settle_passed_places(struct machine *machine)
{
    struct places passed = places_between(machine->ahead, 0, machine->row.address);
    struct source_position position = {unit_file_path(machine->unit, machine->previous.file),
                                       machine->previous.line, machine->previous.column};
    machine->unit->reader->failed |= machine->previous.line > UINT32_MAX;
    FOR_EACH_PLACE(place, passed)
        if (!place->position.file)
            place->position = position;
    look_ahead(machine, (struct places){passed.end, machine->ahead.end});
}

static void add_start(struct machine *machine)
{
    const struct row *row = &machine->row;
    if (machine->ahead.begin != machine->ahead.end && machine->wanted == row->address) {
        struct place start = *machine->ahead.begin;
        start.position =
            (struct source_position){unit_file_path(machine->unit, row->file), row->line, 0};
        g_array_append_val(machine->starts, start);
    }
    look_ahead(machine, (struct places){0});
}

/* Within a sequence addresses ascend, and a row holds until the next one's address. */
static inline void emit_row(struct machine *machine)
{
    if (!machine->in_sequence) {
        uint64_t start = machine->row.address;
        bool discarded = start < machine->unit->reader->module->code_start;
        look_ahead(machine, places_between(machine->places, start, discarded ? 0 : UINT64_MAX));
        machine->in_sequence = true;
        if (machine->starts && !discarded)
            add_start(machine);
    } else if (machine->row.address > machine->wanted) {
        settle_passed_places(machine);
    }
    machine->previous = machine->row;
}

static void start_sequence(struct machine *machine)
{
    machine->row = (struct row){.file = 1, .line = 1};
    machine->in_sequence = false;
}

static void run_extended_opcode(struct machine *machine)
{
    struct cursor instruction = cursor_slice(&machine->program);
    unsigned opcode = cursor_integer(instruction, 0, 1);
    if (opcode == DW_LNE_set_address) {
        machine->row.address = cursor_integer(instruction, 1, instruction.size - 1);
    } else if (opcode == DW_LNE_end_sequence) {
        emit_row(machine);
        start_sequence(machine);
    }
}

static inline void advance(struct machine *machine, uint64_t instructions)
{
    machine->row.address += instructions * machine->instruction_size;
}

static inline void run_standard_opcode(struct machine *machine, unsigned opcode)
{
    switch (opcode) {
    case DW_LNS_copy:
        emit_row(machine);
        break;
    case DW_LNS_advance_pc:
        advance(machine, cursor_varint(&machine->program));
        break;
    case DW_LNS_advance_line:
        machine->row.line += cursor_signed_varint(&machine->program);
        break;
    case DW_LNS_set_file:
        machine->row.file = cursor_varint(&machine->program);
        break;
    case DW_LNS_set_column:
        machine->row.column = cursor_varint(&machine->program);
        break;
    case DW_LNS_negate_stmt:
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (UINT8_MAX - machine->opcode_base) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->row.address += cursor_fixed(&machine->program, 2);
        break;
    default:
        for (unsigned n = cursor_integer(machine->operand_counts, opcode - 1, 1); n > 0; n--)
            cursor_varint(&machine->program);
    }
}

static void run_program(struct machine *machine)
{
    start_sequence(machine);
    while (cursor_left(&machine->program) && !machine->program.overrun) {
        unsigned opcode = cursor_fixed(&machine->program, 1);
        if (opcode >= machine->opcode_base) {
            unsigned special = opcode - machine->opcode_base;
            advance(machine, special / machine->line_range);
            machine->row.line += machine->line_base + (int)(special % machine->line_range);
            emit_row(machine);
        } else if (opcode == 0) {
            run_extended_opcode(machine);
        } else {
            run_standard_opcode(machine, opcode);
        }
    }
}

static void read_table(struct unit *unit, struct places places, GArray *starts)
{
    struct line_table table = unit_line_table(unit);
    if (!table.program.size)
        return;
    struct machine machine = {
        .program = table.program, .unit = unit, .places = places, .starts = starts};
    bool readable = read_parameters(&machine, table);
    if (readable)
        run_program(&machine);
    unit->reader->failed |= !readable || machine.in_sequence || machine.program.overrun;
}

void unit_find_lines(struct unit *unit, struct places places)
{
    read_table(unit, places, NULL);
}

GArray *unit_sequence_starts(struct unit *unit, struct places places)
{
    GArray *starts = g_array_new(false, false, sizeof(struct place));
    read_table(unit, places, starts);
    return starts;
}
