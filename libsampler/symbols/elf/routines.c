#include "symbols/elf/routines.h"

#include "arch/abi.h"
#include "arch/instruction.h"

/* A smaller gap, like that of the C runtime's start-up code, is not worth reading the whole file.
 */
enum { LEAST_GAP_FOR_SEARCH = 384 };

enum mark {
    MARK_START = 1,
    MARK_JUMPED_TO = 2,  /* from inside its gap */
    MARK_POINTED_TO = 4, /* likewise */
};

/* A stretch of code between functions of the unwind table, with marks for each of its bytes. */
struct gap {
    struct address_range range;
    struct cursor code;
    uint8_t *marks;
};

static int compare_starts(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_with_range(const void *address, const void *range)
{
    const uint64_t *at = address;
    const struct address_range *in = range;
    return *at < in->start ? -1 : *at >= in->end;
}

static struct gap *gap_at(const GArray *gaps, uint64_t address)
{
    return gaps->len
               ? bsearch(&address, gaps->data, gaps->len, sizeof(struct gap), compare_with_range)
               : NULL;
}

static void mark(const GArray *gaps, uint64_t address, enum mark mark)
{
    struct gap *gap = gap_at(gaps, address);
    if (gap)
        gap->marks[address - gap->range.start] |= mark;
}

static bool is_unbounded(const struct place *place)
{
    return !place->symbol && !place->is_stub && !place->function_size;
}

/* The gaps that hold unbounded places, in order. */
static GArray *find_gaps(struct places places, const struct elf_file *program, const GArray *tabled)
{
    GArray *gaps = g_array_new(false, false, sizeof(struct gap));
    const struct address_range *functions = (const struct address_range *)tabled->data;
    uint64_t covered = 0;
    guint next = 0;
    FOR_EACH_PLACE(place, places) {
        for (; next < tabled->len && functions[next].start <= place->address; next++)
            covered = MAX(covered, functions[next].end);
        const struct elf_section *section = is_unbounded(place) && place->address >= covered
                                                ? elf_file_code_section(program, place->address)
                                                : NULL;
        if (!section)
            continue;
        uint64_t base = section->header.sh_addr;
        struct gap gap = {.range = {MAX(covered, base), base + section->stored.size}};
        gap.range.end = MIN(gap.range.end, next < tabled->len ? functions[next].start : UINT64_MAX);
        gap.code =
            cursor_part(section->stored, gap.range.start - base, gap.range.end - gap.range.start);
        if (!gap.code.size || place->address >= gap.range.end)
            continue;
        gap.marks = g_malloc0(gap.code.size);
        covered = gap.range.end;
        g_array_append_val(gaps, gap);
    }
    return gaps;
}

/* Data between routines is passed over a byte at a time. */
static struct instruction instruction_at(struct cursor code, uint64_t start, size_t offset)
{
    struct instruction instruction;
    if (!instruction_decode(code.data + offset, code.size - offset, start + offset, &instruction))
        return (struct instruction){.length = 1, .operation = OP_STOP};
    return instruction;
}

static void mark_references(const GArray *gaps, struct cursor code, uint64_t start)
{
    struct instruction instruction;
    for (size_t at = 0; at < code.size; at += instruction.length) {
        instruction = instruction_at(code, start, at);
        enum operation operation = instruction.operation;
        const struct gap *gap = operation == OP_CALL || operation == OP_JUMP ||
                                        operation == OP_BRANCH || operation == OP_ADDRESS
                                    ? gap_at(gaps, instruction.target)
                                    : NULL;
        if (!gap)
            continue;
        bool is_inside = start + at >= gap->range.start && start + at < gap->range.end;
        gap->marks[instruction.target - gap->range.start] |=
            operation == OP_CALL || !is_inside ? MARK_START
            : operation == OP_ADDRESS          ? MARK_POINTED_TO
                                               : MARK_JUMPED_TO;
    }
}

static void mark_all_references(const GArray *gaps, const struct elf_file *program)
{
    for (size_t i = 0; i < program->section_count; i++) {
        const struct elf_section *section = &program->sections[i];
        if (section->header.sh_flags & SHF_EXECINSTR)
            mark_references(gaps, section->stored, section->header.sh_addr);
        Elf_Data *entries =
            section->header.sh_type == SHT_RELA ? elf_getdata(section->handle, NULL) : NULL;
        GElf_Rela relocation;
        for (int n = 0; entries && gelf_getrela(entries, n, &relocation); n++)
            if (GELF_R_TYPE(relocation.r_info) == RELOCATION_RELATIVE)
                mark(gaps, relocation.r_addend, MARK_START);
    }
}

/* Code that nothing before it runs on into, and that no jump reaches, starts a routine. After an
 * indirect jump it is more likely one of that jump's cases, and so is what a routine points to. */
static void mark_unreached_code(struct gap *gap)
{
    bool is_reached = false, has_cases = false;
    struct instruction instruction;
    for (size_t at = 0; at < gap->code.size; at += instruction.length) {
        instruction = instruction_at(gap->code, gap->range.start, at);
        /* The sweep may have lost step in data. */
        for (uint8_t inside = 1; inside < instruction.length; inside++)
            if (gap->marks[at + inside] & MARK_START)
                instruction = (struct instruction){.length = inside, .operation = OP_STOP};
        enum operation operation = instruction.operation;
        if (!is_reached && !has_cases && !(gap->marks[at] & MARK_JUMPED_TO) &&
            operation != OP_PADDING && operation != OP_STOP)
            gap->marks[at] |= MARK_START;
        has_cases &= !(gap->marks[at] & MARK_START);
        has_cases |=
            operation == OP_JUMP_REGISTER || operation == OP_JUMP_MEMORY ||
            (operation == OP_ADDRESS && instruction.target - gap->range.start < gap->code.size);
        if (operation != OP_PADDING || gap->marks[at])
            is_reached = !instruction_is_final(&instruction);
    }
}

static void bound_in_gap(struct places places, const struct gap *gap, GHashTable *labels)
{
    for (size_t start = 0, end = 1; start < gap->code.size; start = end++) {
        while (end < gap->code.size && !(gap->marks[end] & MARK_START))
            end++;
        uint64_t address = gap->range.start + start;
        const struct symbol *label = g_hash_table_lookup(labels, &address);
        struct places inside = places_between(places, address, gap->range.start + end);
        FOR_EACH_PLACE(place, inside)
            if (is_unbounded(place)) {
                place->function_address = address;
                place->function_size = end - start;
                place->symbol = label && !label->size ? symbol_plain_name(label) : NULL;
            }
    }
}

/* Returns the symbols in the gaps by their addresses. A local label starts a routine only
 * if no jump goes there, and unless it is named as NASM names a routine's own labels. */
static GHashTable *mark_symbols(const GArray *gaps, const GArray *symbols)
{
    GHashTable *labels = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < symbols->len; i++) {
        struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        const struct gap *gap = gap_at(gaps, symbol->address);
        if (!gap)
            continue;
        uint8_t *marks = &gap->marks[symbol->address - gap->range.start];
        if (symbol->is_typed || !symbol->is_local || (!*marks && !strchr(symbol->name, '.')))
            *marks |= MARK_START;
        const struct symbol *other = g_hash_table_lookup(labels, &symbol->address);
        if (!other || symbol_is_better_known(symbol, other))
            g_hash_table_insert(labels, &symbol->address, symbol);
    }
    return labels;
}

/* Where all labels were kept, code that has none is a part of the routine before it. */
static void unmark_unlabelled(struct gap *gap, GHashTable *labels)
{
    bool follows_label = false;
    for (uint64_t at = gap->range.start; at < gap->range.end; at++) {
        uint8_t *marks = &gap->marks[at - gap->range.start];
        const struct symbol *label = *marks & MARK_START ? g_hash_table_lookup(labels, &at) : NULL;
        if (label)
            follows_label = !label->size;
        else if (follows_label)
            *marks = 0;
    }
}

void bound_by_routines(struct places places, const struct elf_file *program, const GArray *symbols,
                       GArray *tabled)
{
    g_array_sort(tabled, compare_starts);
    g_autoptr(GArray) gaps = find_gaps(places, program, tabled);
    if (!gaps->len)
        return;
    struct gap *all = (struct gap *)gaps->data;
    bool has_large_gap = false;
    for (guint i = 0; i < gaps->len; i++) {
        has_large_gap |= all[i].code.size >= LEAST_GAP_FOR_SEARCH;
        mark_references(gaps, all[i].code, all[i].range.start);
    }
    if (has_large_gap)
        mark_all_references(gaps, program);
    mark(gaps, program->entry, MARK_START);
    g_autoptr(GHashTable) labels = mark_symbols(gaps, symbols);
    for (guint i = 0; i < gaps->len; i++) {
        mark_unreached_code(&all[i]);
        if (elf_file_section(program, ".symtab"))
            unmark_unlabelled(&all[i], labels);
        bound_in_gap(places, &all[i], labels);
        g_free(all[i].marks);
    }
}
