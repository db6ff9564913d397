#include "symbols/dwarf/unit.h"

enum { CACHED_ABBREVIATIONS = 128, CACHED_ATTRIBUTES = 256 };

/* Most attributes that are asked for are absent, and then so from every DIE of that abbreviation.
 */
struct absences {
    uint64_t bits[CACHED_ATTRIBUTES / 64];
};

struct dwarf_reader *dwarf_reader_create(const struct module_dwarf *module)
{
    struct dwarf_reader *reader = g_new0(struct dwarf_reader, 1);
    reader->module = module;
    reader->other_units = g_hash_table_new(NULL, NULL);
    reader->file_tables = g_hash_table_new(NULL, NULL);
    reader->line_headers = g_hash_table_new(NULL, NULL);
    reader->paths = g_hash_table_new(g_str_hash, g_str_equal);
    reader->sources = g_hash_table_new(NULL, NULL);
    return reader;
}

static bool read_head(struct unit *unit)
{
    struct dwarf_handle *handle = unit->handle;
    Dwarf_Half version, offset_size;
    if (!DWARF_CALL(handle, dwarf_next_cu_header_d, handle->debug, true, NULL, &version, NULL, NULL,
                    &offset_size, NULL, NULL, NULL, NULL, NULL))
        return false;
    unit->version = version;
    unit->offset_size = offset_size;
    return DWARF_CALL(handle, dwarf_siblingof_b, handle->debug, NULL, true, &unit->root.entry);
}

/* Only the pages that are written to take memory. */
static uint8_t *line_headers_of(struct dwarf_reader *reader, const struct dwarf_sections *sections)
{
    uint8_t *headers = g_hash_table_lookup(reader->line_headers, sections);
    if (!headers && (headers = g_malloc0(sections->spans[SECTION_LINE].size)))
        g_hash_table_insert(reader->line_headers, (void *)sections, headers);
    return headers;
}

struct unit *unit_open(struct dwarf_reader *reader, const struct dwarf_sections *sections,
                       size_t index)
{
    const unsigned wanted = 1U << SECTION_LINE | 1U << SECTION_STR | 1U << SECTION_LINE_STR |
                            1U << SECTION_STR_OFFSETS | 1U << SECTION_ADDR;
    g_autoptr(Unit) unit = g_new0(struct unit, 1);
    unit->reader = reader;
    unit->sections = sections;
    unit->start = dwarf_unit_start(sections, index);
    unit->root.unit = unit->skeleton = unit;
    struct dwarf_sections shown = *sections;
    shown.spans[SECTION_LINE].data = unit->line_headers = line_headers_of(reader, sections);
    unit->handle =
        dwarf_sections_open(&shown, dwarf_unit_bytes(sections, index), wanted, &reader->failed);
    if (unit->handle && read_head(unit))
        return g_steal_pointer(&unit);
    reader->failed = true;
    return NULL;
}

void unit_close(struct unit *unit)
{
    die_clear(&unit->root);
    g_clear_pointer(&unit->handle, dwarf_handle_close);
    g_clear_pointer(&unit->range_lists, dwarf_handle_close);
    g_clear_pointer(&unit->children, g_hash_table_unref);
    g_free(unit->absences);
    g_free(unit);
}

void die_clear(Die *die)
{
    g_clear_pointer(&die->entry, dwarf_dealloc_die);
}

Die die_at(struct unit *unit, uint64_t offset)
{
    Die die = {.unit = unit};
    if (!DWARF_CALL(unit->handle, dwarf_offdie_b, unit->handle->debug, offset, true, &die.entry))
        unit->reader->failed = true;
    return die;
}

Die die_first_child(Die parent)
{
    Die child = {.unit = parent.unit};
    DWARF_CALL(parent.unit->handle, dwarf_child, parent.entry, &child.entry);
    return child;
}

void die_advance(Die *die)
{
    struct dwarf_handle *handle = die->unit->handle;
    Dwarf_Die next = NULL;
    DWARF_CALL(handle, dwarf_siblingof_b, handle->debug, die->entry, true, &next);
    if (next && die_offset((Die){die->unit, next}) <= die_offset(*die)) {
        die->unit->reader->failed = true;
        next = NULL;
    }
    die_clear(die);
    die->entry = next;
}

unsigned die_tag(Die die)
{
    Dwarf_Half tag = 0;
    DWARF_CALL(die.unit->handle, dwarf_tag, die.entry, &tag);
    return tag;
}

uint64_t die_offset(Die die)
{
    Dwarf_Off offset = 0;
    DWARF_CALL(die.unit->handle, dwarf_dieoffset, die.entry, &offset);
    return offset;
}

void attribute_clear(Attribute *attribute)
{
    g_clear_pointer(&attribute->entry, dwarf_dealloc_attribute);
}

/* NULL if it is not cached. Many units are opened only for their root. */
static uint64_t *absence_word(Die die, unsigned name)
{
    uint64_t code =
        die.entry && die.entry != die.unit->root.entry ? dwarf_die_abbrev_code(die.entry) : 0;
    if (!code || code >= CACHED_ABBREVIATIONS || name >= CACHED_ATTRIBUTES)
        return NULL;
    if (!die.unit->absences)
        die.unit->absences = g_new0(struct absences, CACHED_ABBREVIATIONS);
    return &die.unit->absences[code].bits[name / 64];
}

Attribute die_attribute(Die die, unsigned name)
{
    Attribute attribute = {0};
    uint64_t *absent = absence_word(die, name), bit = UINT64_C(1) << name % 64;
    if (absent && *absent & bit)
        return attribute;
    if (DWARF_CALL(die.unit->handle, dwarf_attr, die.entry, name, &attribute.entry))
        DWARF_CALL(die.unit->handle, dwarf_whatform, attribute.entry, &attribute.form);
    else if (absent)
        *absent |= bit;
    return attribute;
}

uint64_t attribute_number(struct unit *unit, Attribute attribute)
{
    Dwarf_Unsigned value = 0;
    Dwarf_Signed signed_value = 0;
    Dwarf_Bool flag = false;
    switch (attribute.form) {
    case 0:
        return 0;
    case DW_FORM_flag:
    case DW_FORM_flag_present:
        DWARF_CALL(unit->handle, dwarf_formflag, attribute.entry, &flag);
        return flag;
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        DWARF_CALL(unit->handle, dwarf_formsdata, attribute.entry, &signed_value);
        return signed_value;
    case DW_FORM_sec_offset:
    case DW_FORM_ref_addr:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
        DWARF_CALL(unit->handle, dwarf_global_formref, attribute.entry, &value);
        return value;
    default:
        DWARF_CALL(unit->handle, dwarf_formudata, attribute.entry, &value);
        return value;
    }
}

uint64_t unit_indexed_address(struct unit *unit, uint64_t index)
{
    Dwarf_Addr address = 0;
    if (!DWARF_CALL(unit->skeleton->handle, dwarf_debug_addr_index_to_addr,
                    unit->skeleton->root.entry, index, &address))
        unit->reader->failed = true;
    return address;
}

bool attribute_address(struct unit *unit, Attribute attribute, uint64_t *address)
{
    Dwarf_Unsigned value;
    if (attribute.form == DW_FORM_addr &&
        DWARF_CALL(unit->handle, dwarf_formaddr, attribute.entry, &value)) {
        *address = value;
        return true;
    }
    if (dwarf_addr_form_is_indexed(attribute.form) &&
        DWARF_CALL(unit->handle, dwarf_get_debug_addr_index, attribute.entry, &value)) {
        *address = unit_indexed_address(unit, value);
        return true;
    }
    return false;
}

uint64_t die_number(Die die, unsigned name)
{
    g_auto(Attribute) attribute = die_attribute(die, name);
    return attribute_number(die.unit, attribute);
}

const char *die_string(Die die, unsigned name)
{
    g_auto(Attribute) attribute = die_attribute(die, name);
    if (attribute.form == DW_FORM_GNU_strp_alt || attribute.form == DW_FORM_strp_sup) {
        const struct dwarf_sections *supplement = die.unit->reader->module->supplement;
        uint64_t offset = attribute_number(die.unit, attribute);
        return supplement ? cursor_string_at(supplement->spans[SECTION_STR], offset) : NULL;
    }
    char *text = NULL;
    if (attribute.entry && !DWARF_CALL(die.unit->handle, dwarf_formstring, attribute.entry, &text))
        die.unit->reader->failed = true;
    return text;
}

static Die die_in_section(struct unit *from, const struct dwarf_sections *sections, uint64_t offset)
{
    struct dwarf_reader *reader = from->reader;
    size_t index = last_offset_up_to(sections->unit_starts, offset);
    if (index >= dwarf_unit_count(sections)) {
        reader->failed = true;
        return (Die){0};
    }
    uint64_t start = dwarf_unit_start(sections, index);
    if (sections == from->sections && start == from->start)
        return die_at(from, offset - start);
    void *key = (void *)dwarf_unit_bytes(sections, index).data;
    struct unit *unit = g_hash_table_lookup(reader->other_units, key);
    if (!unit && (unit = unit_open(reader, sections, index)))
        g_hash_table_insert(reader->other_units, key, unit);
    return unit ? die_at(unit, offset - start) : (Die){0};
}

/* libdwarf 20210528 can step over these forms, but not read them. */
static uint64_t supplement_offset(Die die, Attribute attribute)
{
    if (attribute.form == DW_FORM_GNU_ref_alt)
        return attribute_number(die.unit, attribute);
    Dwarf_Off at = 0;
    DWARF_CALL(die.unit->handle, dwarf_attr_offset, die.entry, attribute.entry, &at);
    return cursor_integer(die.unit->sections->spans[SECTION_INFO], die.unit->start + at,
                          attribute.form == DW_FORM_ref_sup4 ? 4 : 8);
}

Die die_reference(Die die, unsigned name)
{
    struct unit *unit = die.unit;
    const struct dwarf_sections *supplement = unit->reader->module->supplement;
    g_auto(Attribute) attribute = die_attribute(die, name);
    Dwarf_Off offset;
    switch (attribute.form) {
    case 0:
    case DW_FORM_ref_sig8:
        return (Die){0};
    case DW_FORM_ref_addr:
        return die_in_section(unit, unit->sections, attribute_number(unit, attribute));
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
        return supplement ? die_in_section(unit, supplement, supplement_offset(die, attribute))
                          : (Die){0};
    default:
        return DWARF_CALL(unit->handle, dwarf_global_formref, attribute.entry, &offset)
                   ? die_at(unit, offset)
                   : (Die){0};
    }
}
