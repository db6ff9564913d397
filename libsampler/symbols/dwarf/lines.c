#include "symbols/dwarf/lines.h"

#include "symbols/dwarf/files.h"

struct row {
    uint64_t address, file, line, column;
};

/* The state machine of DWARF 5, section 6.2, less the registers that do not locate source. */
struct machine {
    const uint8_t *next, *end;
    unsigned instruction_size, line_range, opcode_base;
    int line_base;
    struct span operand_counts;
    struct row row, previous;
    bool in_sequence;

    struct unit *unit;
    struct places places, ahead;
    uint64_t wanted; /* the first address ahead */
};

struct line_table unit_line_table(struct unit *unit)
{
    g_auto(Attribute) attribute = die_attribute(unit->root, DW_AT_stmt_list);
    if (!attribute.entry)
        return (struct line_table){0};
    struct line_table table = {.offset = attribute_number(unit, attribute)};
    struct span whole = dwarf_record_at(unit->sections->spans[SECTION_LINE], table.offset);
    table.length_size = dwarf_length_size(whole);
    size_t offset_size = table.length_size == 12 ? 8 : 4;
    unsigned version = span_integer(whole, table.length_size, 2);
    size_t header_length_at = table.length_size + (version >= 5 ? 4 : 2);
    table.parameters_at = header_length_at + offset_size;
    table.version = version;
    struct span rest =
        span_part(whole, table.parameters_at, span_integer(whole, header_length_at, offset_size));
    if (version < 2 || version > 5 || !rest.size) {
        unit->reader->failed = true;
        return (struct line_table){0};
    }
    table.header = span_part(whole, 0, table.parameters_at + rest.size);
    table.program = span_from(whole, table.header.size);
    return table;
}

static bool read_parameters(struct machine *machine, struct line_table table)
{
    struct span fields = span_from(table.header, table.parameters_at);
    machine->instruction_size = span_integer(fields, 0, 1);
    fields = span_from(fields, table.version >= 4 ? 3 : 2);
    machine->line_base =
        (int8_t)span_integer(fields, 0, 1); /* NOLINT(bugprone-signed-char-misuse) */
    machine->line_range = span_integer(fields, 1, 1);
    machine->opcode_base = span_integer(fields, 2, 1);
    machine->operand_counts = span_from(fields, 3);
    return machine->line_range != 0 && machine->opcode_base != 0;
}

static inline uint64_t read_leb128(struct machine *machine, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; machine->next != machine->end && shift < 64; shift += 7) {
        uint8_t byte = *machine->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                            : value;
    }
    machine->unit->reader->failed = true;
    return 0;
}

static struct span read_bytes(struct machine *machine, uint64_t size)
{
    struct span bytes =
        span_part((struct span){machine->next, machine->end - machine->next}, 0, size);
    machine->unit->reader->failed |= !bytes.size;
    machine->next += bytes.size;
    return bytes;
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

/* Within a sequence addresses ascend, and a row holds until the next one's address. */
static inline void emit_row(struct machine *machine)
{
    if (!machine->in_sequence) {
        uint64_t start = machine->row.address;
        bool discarded = start < machine->unit->reader->module->code_start;
        look_ahead(machine, places_between(machine->places, start, discarded ? 0 : UINT64_MAX));
        machine->in_sequence = true;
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
    struct span instruction = read_bytes(machine, read_leb128(machine, false));
    unsigned opcode = span_integer(instruction, 0, 1);
    if (opcode == DW_LNE_set_address) {
        machine->row.address = span_integer(instruction, 1, instruction.size - 1);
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
        advance(machine, read_leb128(machine, false));
        break;
    case DW_LNS_advance_line:
        machine->row.line += read_leb128(machine, true);
        break;
    case DW_LNS_set_file:
        machine->row.file = read_leb128(machine, false);
        break;
    case DW_LNS_set_column:
        machine->row.column = read_leb128(machine, false);
        break;
    case DW_LNS_negate_stmt:
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (UINT8_MAX - machine->opcode_base) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->row.address += span_integer(read_bytes(machine, 2), 0, 2);
        break;
    default:
        for (unsigned n = span_integer(machine->operand_counts, opcode - 1, 1); n > 0; n--)
            read_leb128(machine, false);
    }
}

static void run_program(struct machine *machine)
{
    start_sequence(machine);
    while (machine->next != machine->end) {
        unsigned opcode = *machine->next++;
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

void unit_find_lines(struct unit *unit, struct places places)
{
    struct line_table table = unit_line_table(unit);
    if (!table.program.size)
        return;
    struct machine machine = {.next = table.program.data,
                              .end = table.program.data + table.program.size,
                              .unit = unit,
                              .places = places};
    bool readable = read_parameters(&machine, table);
    if (readable)
        run_program(&machine);
    unit->reader->failed |= !readable || machine.in_sequence;
}
