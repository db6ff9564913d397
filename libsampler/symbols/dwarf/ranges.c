/* libdwarf decodes the entries of range lists, and the bases are added here: it would want a split
 * unit tied to the whole program for that, and its versions disagree on which bases apply. */
#include "symbols/dwarf/ranges.h"

struct visit {
    struct unit *unit;
    range_visitor *visitor;
    void *data;
};

static void visit_range(const struct visit *visit, uint64_t base, uint64_t from, uint64_t to)
{
    uint64_t start = base + from, end = base + to;
    if (start >= visit->unit->reader->module->code_start && start < end)
        visit->visitor(start, end, visit->data);
}

static uint64_t base_address(struct unit *unit)
{
    uint64_t base = 0;
    g_auto(Attribute) low = die_attribute(unit->skeleton->root, DW_AT_low_pc);
    attribute_address(unit->skeleton, low, &base);
    return base;
}

/* Linkers set the base of discarded code to 0, and its offsets may reach live code. A unit's own
 * base may truly be 0. */
static bool is_discarded_base(const struct unit *unit, uint64_t base)
{
    return base < unit->reader->module->code_start || base >= UINT64_MAX - 1;
}

static struct dwarf_handle *list_handle(struct unit *unit, bool of_split_unit)
{
    struct dwarf_reader *reader = unit->reader;
    struct dwarf_handle **handle = of_split_unit ? &unit->range_lists : &reader->range_lists;
    if (!*handle) {
        const struct dwarf_sections *sections =
            of_split_unit ? unit->sections : reader->module->main;
        *handle = dwarf_sections_open(sections, sections->spans[SECTION_INFO],
                                      1U << SECTION_RNGLISTS | !of_split_unit << SECTION_RANGES,
                                      &reader->failed);
        if (*handle)
            DWARF_CALL(*handle, dwarf_load_rnglists, (*handle)->debug, NULL);
    }
    return *handle;
}

static void visit_version_4_list(const struct visit *visit, uint64_t offset)
{
    struct unit *unit = visit->unit;
    if (unit->sections->is_split)
        offset += die_number(unit->skeleton->root, DW_AT_GNU_ranges_base);
    struct dwarf_handle *handle = list_handle(unit, false);
    Dwarf_Ranges *ranges;
    Dwarf_Signed count;
    if (!handle || !DWARF_CALL(handle, dwarf_get_ranges_b, handle->debug, offset, NULL, NULL,
                               &ranges, &count, NULL)) {
        unit->reader->failed = true;
        return;
    }
    uint64_t base = base_address(unit);
    bool discarded = false;
    for (Dwarf_Signed i = 0; i < count; i++)
        if (ranges[i].dwr_type == DW_RANGES_ADDRESS_SELECTION) {
            base = ranges[i].dwr_addr2;
            /* But a base of 0 also means that whole addresses follow. */
            discarded = base != 0 && is_discarded_base(unit, base);
        } else if (!discarded) {
            visit_range(visit, base, ranges[i].dwr_addr1, ranges[i].dwr_addr2);
        }
    dwarf_handle_free_ranges(handle, ranges, count);
}

static uint64_t version_5_list_offset(struct unit *unit, Attribute ranges)
{
    uint64_t value = attribute_number(unit, ranges);
    if (ranges.form != DW_FORM_rnglistx)
        return value;
    uint64_t header_size = unit->offset_size == 8 ? 20 : 12;
    uint64_t table =
        unit->sections->is_split ? header_size : die_number(unit->root, DW_AT_rnglists_base);
    return table + cursor_integer(unit->sections->spans[SECTION_RNGLISTS],
                                  table + value * unit->offset_size, unit->offset_size);
}

struct list_entry {
    unsigned size, kind;
    Dwarf_Unsigned first, second;
};

static bool read_entry(struct unit *unit, uint64_t offset, struct list_entry *entry)
{
    struct dwarf_handle *handle = list_handle(unit, unit->sections->is_split);
    uint64_t end = unit->sections->spans[SECTION_RNGLISTS].size;
    if (!handle || offset >= end ||
        !DWARF_CALL(handle, dwarf_get_rnglist_rle, handle->debug, 0, offset, end, &entry->size,
                    &entry->kind, &entry->first, &entry->second)) {
        unit->reader->failed = true;
        return false;
    }
    if (entry->kind == DW_RLE_base_addressx || entry->kind == DW_RLE_startx_endx ||
        entry->kind == DW_RLE_startx_length)
        entry->first = unit_indexed_address(unit, entry->first);
    if (entry->kind == DW_RLE_startx_endx)
        entry->second = unit_indexed_address(unit, entry->second);
    return entry->kind != DW_RLE_end_of_list;
}

static void visit_version_5_list(const struct visit *visit, uint64_t offset)
{
    uint64_t base = base_address(visit->unit);
    bool discarded = false;
    for (struct list_entry entry; read_entry(visit->unit, offset, &entry); offset += entry.size)
        switch (entry.kind) {
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            base = entry.first;
            discarded = is_discarded_base(visit->unit, base);
            break;
        case DW_RLE_offset_pair:
            if (!discarded)
                visit_range(visit, base, entry.first, entry.second);
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            visit_range(visit, entry.first, 0, entry.second);
            break;
        default:
            visit_range(visit, 0, entry.first, entry.second);
        }
}

void die_visit_ranges(Die die, range_visitor *visitor, void *data)
{
    struct visit visit = {die.unit, visitor, data};
    g_auto(Attribute) ranges = die_attribute(die, DW_AT_ranges);
    if (ranges.entry) {
        if (die.unit->version >= 5)
            visit_version_5_list(&visit, version_5_list_offset(die.unit, ranges));
        else
            visit_version_4_list(&visit, attribute_number(die.unit, ranges));
        return;
    }
    g_auto(Attribute) low = die_attribute(die, DW_AT_low_pc);
    uint64_t start, end;
    if (!attribute_address(die.unit, low, &start))
        return;
    g_auto(Attribute) high = die_attribute(die, DW_AT_high_pc);
    if (!attribute_address(die.unit, high, &end))
        end = start + attribute_number(die.unit, high);
    visit_range(&visit, 0, start, end);
}
