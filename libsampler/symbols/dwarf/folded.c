#include "symbols/dwarf/folded.h"

#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/split.h"
#include "symbols/elf/symbol_table.h"

enum { DEEPEST_NESTING = 64 };

struct candidate {
    const struct function *function;
    uint64_t size;
    bool is_discarded;
};

static struct places places_of(const GArray *list)
{
    return (struct places){(struct place *)list->data, (struct place *)list->data + list->len};
}

/* The places' functions at which several sequences seem to start. Most programs have none, and a
 * search for the bytes of DW_LNE_set_address spares reading every unit to learn that. */
static GArray *repeated_entries(struct cursor lines, struct places places)
{
    static const uint8_t opening[] = {0, 1 + sizeof(uint64_t), DW_LNE_set_address};
    g_autofree unsigned *counts = g_new0(unsigned, places.end - places.begin + 1);
    for (const uint8_t *at;
         lines.size && (at = memmem(lines.data, lines.size, opening, sizeof opening));) {
        lines = cursor_from(lines, at - lines.data + sizeof opening);
        uint64_t address = cursor_integer(lines, 0, sizeof address);
        const struct place *next = places_between(places, address, 0).begin;
        if (next != places.end && next->function_size && next->function_address == address)
            counts[next - places.begin]++;
    }
    GArray *entries = g_array_new(false, false, sizeof(struct place));
    FOR_EACH_PLACE(place, places)
        if (counts[place - places.begin] > 1) {
            struct place entry = {place->function_address, .function_size = place->function_size};
            g_array_append_val(entries, entry);
        }
    return entries;
}

static bool any_has_size(struct places starts, uint64_t size)
{
    FOR_EACH_PLACE(start, starts)
        if (start->function_size == size)
            return true;
    return false;
}

static void add_candidates(GArray *candidates, Die parent, struct places starts, unsigned depth)
{
    FOR_EACH_CHILD(child, parent) {
        if (die_tag(child) == DW_TAG_subprogram) {
            g_auto(Attribute) low = die_attribute(child, DW_AT_low_pc);
            g_auto(Attribute) high = die_attribute(child, DW_AT_high_pc);
            uint64_t address, end;
            if (attribute_address(child.unit, low, &address) &&
                !attribute_address(child.unit, high, &end) &&
                any_has_size(starts, attribute_number(child.unit, high))) {
                struct candidate found = {function_of_die(child, child.unit, NULL),
                                          attribute_number(child.unit, high),
                                          address < child.unit->reader->module->code_start};
                g_array_append_val(candidates, found);
            }
        }
        if (depth < DEEPEST_NESTING)
            add_candidates(candidates, child, starts, depth + 1);
    }
}

static bool may_start_at(const struct candidate *candidate, const struct place *start)
{
    const struct function *function = candidate->function;
    return candidate->size == start->function_size && function->name && function->line &&
           function->line <= start->position.line &&
           g_strcmp0(function->file, start->position.file) == 0;
}

/* A sequence belongs to the function of its size that is declared last before its first line. */
static void add_owners(GArray *symbols, GHashTable *linked, const GArray *candidates,
                       const struct place *start)
{
    const struct candidate *all = (const struct candidate *)candidates->data;
    uint32_t line = 0;
    for (guint i = 0; i < candidates->len; i++)
        if (may_start_at(&all[i], start))
            line = MAX(line, all[i].function->line);
    for (guint i = 0; i < candidates->len; i++) {
        const struct function *function = all[i].function;
        /* A template's spare copies are discarded too, and their symbol lives on elsewhere. */
        if (!all[i].is_discarded || !may_start_at(&all[i], start) || function->line != line ||
            (function->linkage_name && g_hash_table_contains(linked, function->linkage_name)))
            continue;
        struct symbol symbol = {start->address, start->function_size,
                                function->linkage_name ?: function->name, .is_local = true,
                                .is_typed = true};
        g_array_append_val(symbols, symbol);
    }
}

void add_folded_symbols(struct dwarf_reader *reader, struct places places, GArray *symbols)
{
    const struct dwarf_sections *main = reader->module->main;
    g_autoptr(GArray) entries = repeated_entries(main->spans[SECTION_LINE], places);
    if (!entries->len)
        return;
    g_autoptr(GHashTable) linked = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < symbols->len; i++)
        g_hash_table_add(linked, (void *)g_array_index(symbols, struct symbol, i).name);
    for (size_t i = 0; i < dwarf_unit_count(main); i++) {
        reader->failed = false;
        g_autoptr(Unit) unit = unit_open(reader, main, i);
        /* Type units and dwz's partial units borrow another's line table. */
        if (!unit || die_tag(unit->root) == DW_TAG_type_unit ||
            die_tag(unit->root) == DW_TAG_partial_unit)
            continue;
        g_autoptr(GArray) list = unit_sequence_starts(unit, places_of(entries));
        if (!list->len)
            continue;
        struct places starts = places_of(list);
        g_autoptr(Unit) split = open_split_unit(unit);
        g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
        add_candidates(candidates, (split ?: unit)->root, starts, 0);
        FOR_EACH_PLACE(start, starts)
            if (!reader->failed)
                add_owners(symbols, linked, candidates, start);
    }
}
