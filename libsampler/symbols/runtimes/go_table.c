#include "symbols/runtimes/go_table.h"

#include "format/search.h"
#include "profile/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Byte offsets in the runtime's pcHeader and _func, and word numbers in its moduledata. */
enum {
    HEADER_QUANTUM = 6,
    HEADER_POINTER_SIZE = 7,
    HEADER_FUNCTION_COUNT = 8,
    HEADER_NAMES = 32,
    HEADER_UNITS = 40,
    HEADER_FILES = 48,
    HEADER_VALUES = 56,
    HEADER_FUNCTIONS = 64
};
enum {
    FUNC_NAME = 4,
    FUNC_FILES = 20,
    FUNC_LINES = 24,
    FUNC_PCDATA_COUNT = 28,
    FUNC_UNIT = 32,
    FUNC_START_LINE = 36
};
enum { MODULE_NAMES = 1, MODULE_TEXT = 22 };
enum { PCDATA_INLINED_CALL = 2, FUNCDATA_INLINED_CALLS = 3, MOST_INLINED = 256 };

struct layout {
    size_t func_size;
    size_t call_size, call_name, call_parent_pc, call_start_line; /* of an inlinedCall */
    size_t module_funcdata;
};

static const struct layout layout_1_18 = {40, 20, 12, 16, 0, 38},
                           layout_1_20 = {44, 16, 4, 8, 12, 40};

struct go_function {
    const struct go_table *table;
    const struct layout *layout;
    struct cursor record, inlined_calls;
    GPtrArray *memory;
};

static const struct layout *layout_of(struct cursor bytes)
{
    uint64_t magic = cursor_integer(bytes, 0, 6);
    if (cursor_integer(bytes, HEADER_POINTER_SIZE, 1) != 8 ||
        !cursor_integer(bytes, HEADER_QUANTUM, 1))
        return NULL;
    return magic == MAGIC_1_18 ? &layout_1_18 : magic == MAGIC_1_20 ? &layout_1_20 : NULL;
}

static struct cursor part_of(const struct go_table *table, size_t header_field)
{
    return cursor_from(table->bytes, cursor_integer(table->bytes, header_field, 8));
}

static uint32_t word_at(struct cursor bytes, uint64_t offset)
{
    return cursor_integer(bytes, offset, 4);
}

/* A table of values is a run of pairs: a change of the value, and how much code it holds for. `pc`
 * counts from the function's entry. -1 stands for no value. */
static int32_t value_at(const struct go_function *function, uint32_t table_offset, uint64_t pc)
{
    if (!table_offset)
        return -1;
    struct cursor pairs = cursor_from(part_of(function->table, HEADER_VALUES), table_offset);
    uint64_t quantum = cursor_integer(function->table->bytes, HEADER_QUANTUM, 1), end = 0;
    for (uint32_t value = -1; cursor_left(&pairs) && !pairs.overrun;) {
        uint32_t change = cursor_varint(&pairs);
        if (!change && end)
            break;
        value += -(change & 1) ^ change >> 1;
        end += cursor_varint(&pairs) * quantum;
        if (pc < end)
            return (int32_t)value;
    }
    return -1;
}

static struct source_position position_at(const struct go_function *function, uint64_t pc)
{
    int32_t file = value_at(function, word_at(function->record, FUNC_FILES), pc);
    int32_t line = value_at(function, word_at(function->record, FUNC_LINES), pc);
    struct cursor slot =
        cursor_part(part_of(function->table, HEADER_UNITS),
                    4 * ((uint64_t)word_at(function->record, FUNC_UNIT) + file), 4);
    if (file < 0 || line < 0 || !slot.size)
        return (struct source_position){0};
    return (struct source_position){
        .file = cursor_string_at(part_of(function->table, HEADER_FILES), word_at(slot, 0)),
        .line = line};
}

/* The number of the inlined call that holds `pc`; negative in the function's own code. */
static int32_t inlined_call_at(const struct go_function *function, uint64_t pc)
{
    if (word_at(function->record, FUNC_PCDATA_COUNT) <= PCDATA_INLINED_CALL)
        return -1;
    return value_at(
        function, word_at(function->record, function->layout->func_size + 4 * PCDATA_INLINED_CALL),
        pc);
}

static struct cursor inlined_calls_of(const struct go_function *function)
{
    size_t size = function->layout->func_size;
    uint64_t slot = size + 4 * ((uint64_t)word_at(function->record, FUNC_PCDATA_COUNT) +
                                FUNCDATA_INLINED_CALLS);
    if (cursor_integer(function->record, size - 1, 1) <= FUNCDATA_INLINED_CALLS)
        return (struct cursor){0};
    return cursor_from(function->table->funcdata, word_at(function->record, slot));
}

/* NULL unless a name starts at that offset. */
static struct scope *new_scope(const struct go_function *function, uint32_t name_offset,
                               const char *file, uint32_t line)
{
    struct cursor names = part_of(function->table, HEADER_NAMES);
    const char *name = cursor_string_at(names, name_offset);
    if (!name || !*name || (name_offset && name[-1]))
        return NULL;
    struct function *described =
        g_memdup2(&(struct function){name, name, file, line, false}, sizeof *described);
    struct scope *scope = g_memdup2(&(struct scope){.function = described}, sizeof *scope);
    g_ptr_array_add(function->memory, described);
    g_ptr_array_add(function->memory, scope);
    return scope;
}

static struct scope *outer_scope(const struct go_function *function)
{
    uint32_t line =
        function->layout->call_start_line ? word_at(function->record, FUNC_START_LINE) : 0;
    return new_scope(function, word_at(function->record, FUNC_NAME), position_at(function, 0).file,
                     line);
}

/* Each inlined call names an instruction that has the position of the call itself. */
static struct scope *scope_at(const struct go_function *function, uint64_t pc, unsigned depth)
{
    const struct layout *layout = function->layout;
    int32_t number = inlined_call_at(function, pc);
    if (number < 0)
        return outer_scope(function);
    struct cursor call =
        cursor_part(function->inlined_calls, number * layout->call_size, layout->call_size);
    uint32_t parent_pc = word_at(call, layout->call_parent_pc);
    if (!call.size || depth == MOST_INLINED || inlined_call_at(function, parent_pc) >= number)
        return NULL;
    struct scope *scope =
        new_scope(function, word_at(call, layout->call_name), position_at(function, pc).file,
                  layout->call_start_line ? word_at(call, layout->call_start_line) : 0);
    if (!scope || !(scope->caller = scope_at(function, parent_pc, depth + 1)))
        return NULL;
    scope->call = position_at(function, parent_pc);
    return scope;
}

/* The index holds each function's entry and record, and then the end of the last one. */
static bool describe(struct go_function function, struct place *place)
{
    const struct go_table *table = function.table;
    struct cursor index = part_of(table, HEADER_FUNCTIONS);
    uint64_t pc = place->address - table->text_start;
    uint64_t count = MIN(cursor_integer(table->bytes, HEADER_FUNCTION_COUNT, 8), index.size / 8);
    if (pc < word_at(index, 0) || pc >= word_at(index, 8 * count))
        return false;
    uint64_t row = PARTITION_POINT(i, count, word_at(index, 8 * (i + 1)) <= pc);
    uint32_t entry = word_at(index, 8 * row);
    function.record = cursor_from(index, word_at(index, 8 * row + 4));
    function.inlined_calls = inlined_calls_of(&function);
    /* Without the inlined calls, a line could be shown in a function that does not have it. */
    if ((place->scope = scope_at(&function, pc - entry, 0)))
        place->position = position_at(&function, pc - entry);
    else if (!(place->scope = outer_scope(&function)))
        return false;
    place->function_address = table->text_start + entry;
    place->function_size = word_at(index, 8 * (row + 1)) - entry;
    return true;
}

bool go_table_apply(const struct go_table *table, struct places places, GPtrArray *memory)
{
    struct go_function blank = {table, layout_of(table->bytes), .memory = memory};
    bool any = false;
    FOR_EACH_PLACE(place, places)
        any |= blank.layout && !place->scope && describe(blank, place);
    return any;
}

/* A relocation that gives `value`, or else one at `address`. lld leaves such pointers zero. */
static bool find_relocation(const struct elf_file *file, uint64_t address, uint64_t value,
                            Elf64_Rela *found)
{
    const struct elf_section *section =
        elf_file_section(file, ".rela.dyn") ?: elf_file_section(file, ".rela");
    for (size_t at = 0; section && at + sizeof *found <= section->stored.size;
         at += sizeof *found) {
        memcpy(found, section->stored.data + at, sizeof *found);
        if (!ELF64_R_SYM(found->r_info) &&
            (value ? (uint64_t)found->r_addend == value : found->r_offset == address))
            return true;
    }
    return false;
}

static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
    uint64_t value = cursor_integer(elf_file_bytes_at(file, address), 0, 8);
    Elf64_Rela relocation;
    return !value && find_relocation(file, address, 0, &relocation) ? (uint64_t)relocation.r_addend
                                                                    : value;
}

/* The runtime's moduledata starts with pointers to the table and to its names. 0 if not found. */
static uint64_t find_module_data(const struct elf_file *file, uint64_t table, uint64_t names)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct elf_section *section = &file->sections[i];
        for (size_t at = 0; section->header.sh_flags & SHF_WRITE && at < section->stored.size;
             at += 8)
            if (cursor_integer(section->stored, at, 8) == table &&
                cursor_integer(section->stored, at + 8 * MODULE_NAMES, 8) == names)
                return section->header.sh_addr + at;
    }
    Elf64_Rela first;
    return find_relocation(file, 0, table, &first) &&
                   pointer_at(file, first.r_offset + 8 * MODULE_NAMES) == names
               ? first.r_offset
               : 0;
}

static bool read_table_at(const struct elf_file *file, const struct elf_section *section,
                          size_t offset, struct go_table *table)
{
    table->bytes = cursor_from(section->stored, offset);
    const struct layout *layout = layout_of(table->bytes);
    uint64_t address = section->header.sh_addr + offset;
    uint64_t module =
        layout ? find_module_data(file, address,
                                  address + cursor_integer(table->bytes, HEADER_NAMES, 8))
               : 0;
    if (!module)
        return false;
    table->text_start = pointer_at(file, module + 8 * MODULE_TEXT);
    table->funcdata =
        elf_file_bytes_at(file, pointer_at(file, module + 8 * layout->module_funcdata));
    return elf_file_code_section(file, table->text_start);
}

bool go_table_find(const struct elf_file *program, struct go_table *table)
{
    const struct elf_section *section = elf_file_section(program, ".gopclntab")
                                            ?: elf_file_section(program, ".data.rel.ro.gopclntab");
    if (section)
        return read_table_at(program, section, 0, table);
    /* The system's linker merges it with other data. */
    section = elf_file_section(program, ".data.rel.ro");
    for (size_t offset = 0; section && offset < section->stored.size; offset += 8)
        if (read_table_at(program, section, offset, table))
            return true;
    return false;
}
