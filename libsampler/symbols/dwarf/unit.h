/* One compilation unit, and the DIEs in it.
 *
 * Each unit gets a libdwarf handle that sees that unit alone. libdwarf would otherwise parse the
 * head of every earlier unit to reach it, and search a list of them for each DIE; this way damage
 * also stays within its unit. References between units and files are followed here instead. */
#pragma once

#include "symbols/dwarf/sections.h"
#include "symbols/lookup/lookup.h"

/* What all threads share while they read a module's DWARF. */
struct module_dwarf {
    struct lookup *lookup;
    const char *program_path, *debug_path;
    const struct dwarf_sections *main;
    const struct dwarf_sections *supplement; /* dwz's, or NULL */
    const struct dwarf_sections *package;    /* a .dwp file's, or NULL */
    uint64_t code_start; /* what begins below this was discarded by the linker */
};

/* One thread's state. */
struct dwarf_reader {
    const struct module_dwarf *module;
    bool failed;              /* something read since this was cleared was damaged */
    GHashTable *other_units;  /* opened by following references; by their first byte */
    GHashTable *file_tables;  /* by the first byte of their line table */
    GHashTable *line_headers; /* see struct unit; by struct dwarf_sections */
    GHashTable *paths;        /* each source path once */
    GHashTable *sources;      /* struct source_text or NULL, by one of those paths */
    struct dwarf_handle *range_lists;
};

typedef struct die {
    struct unit *unit;
    Dwarf_Die entry; /* NULL stands for no DIE */
} Die;

struct unit {
    struct dwarf_reader *reader;
    const struct dwarf_sections *sections;
    uint64_t start;
    struct dwarf_handle *handle;
    Die root;
    unsigned version, offset_size;
    struct unit *skeleton;            /* with its addresses and lines: itself, unless it is split */
    struct dwarf_handle *range_lists; /* a split unit's own */
    uint8_t *line_headers;            /* the handle's .debug_line: zeros, until files.c fills in */
    struct file_table *files;         /* files.c's */
    GHashTable *children;             /* functions.c's, by offset */
    struct absences *absences;        /* unit.c's */
};

struct dwarf_reader *dwarf_reader_create(const struct module_dwarf *module);

/* NULL, with the reader marked failed, if the unit's head is damaged. */
struct unit *unit_open(struct dwarf_reader *reader, const struct dwarf_sections *sections,
                       size_t index);
void unit_close(struct unit *unit);
typedef struct unit Unit;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unit, unit_close)

void die_clear(Die *die);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Die, die_clear)

Die die_at(struct unit *unit, uint64_t offset);
Die die_first_child(Die parent);
void die_advance(Die *die); /* to its next sibling */
unsigned die_tag(Die die);
uint64_t die_offset(Die die); /* in its unit */

#define FOR_EACH_CHILD(name, parent)                                                               \
    for (g_auto(Die)(name) = die_first_child(parent); (name).entry; die_advance(&(name)))

/* The attribute and its form, or a NULL entry. */
typedef struct attribute {
    Dwarf_Attribute entry;
    Dwarf_Half form;
} Attribute;

void attribute_clear(Attribute *attribute);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attribute, attribute_clear)
Attribute die_attribute(Die die, unsigned name);

/* A constant, flag, list index or section offset. */
uint64_t attribute_number(struct unit *unit, Attribute attribute);

/* False if the attribute holds no address. */
bool attribute_address(struct unit *unit, Attribute attribute, uint64_t *address);

/* An entry of the unit's part of .debug_addr. */
uint64_t unit_indexed_address(struct unit *unit, uint64_t index);

/* Each gives 0, NULL or no DIE if the attribute is absent. Strings outlive their unit. */
uint64_t die_number(Die die, unsigned name);
const char *die_string(Die die, unsigned name);
Die die_reference(Die die, unsigned name);
