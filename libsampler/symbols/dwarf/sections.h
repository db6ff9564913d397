/* The DWARF of one file, unpacked. Read-only once loaded, so threads share it. */
#pragma once

#include "symbols/dwarf/handle.h"

enum dwarf_section {
    SECTION_INFO,
    SECTION_ABBREV,
    SECTION_LINE,
    SECTION_STR,
    SECTION_LINE_STR,
    SECTION_STR_OFFSETS,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_ARANGES,
    SECTION_CU_INDEX,
    DWARF_SECTIONS
};

struct dwarf_sections {
    const struct elf_file *file;
    struct cursor spans[DWARF_SECTIONS];
    bool is_split;       /* a .dwo or .dwp file */
    bool damaged;        /* a section would not unpack, or the chain of units is broken */
    GArray *unit_starts; /* uint64_t offsets in .debug_info, and after them the last unit's end */
};

struct dwarf_sections *dwarf_sections_load(const struct elf_file *file, bool is_split);

/* The size of the length that a unit or table opens with: 12 in the 64-bit format. */
static inline size_t dwarf_length_size(struct cursor record)
{
    return cursor_integer(record, 0, 4) == UINT32_MAX ? 12 : 4;
}

/* The unit or table at `offset`, by the length that it opens with; empty if that is damaged. */
struct cursor dwarf_record_at(struct cursor section, uint64_t offset);

/* For sections whose SECTION_INFO has been replaced by a part of itself. */
void dwarf_sections_index_units(struct dwarf_sections *sections);

static inline size_t dwarf_unit_count(const struct dwarf_sections *sections)
{
    return sections->unit_starts->len - 1;
}

static inline uint64_t dwarf_unit_start(const struct dwarf_sections *sections, size_t unit)
{
    return g_array_index(sections->unit_starts, uint64_t, unit);
}

static inline struct cursor dwarf_unit_bytes(const struct dwarf_sections *sections, size_t unit)
{
    uint64_t start = dwarf_unit_start(sections, unit);
    return cursor_part(sections->spans[SECTION_INFO], start,
                       dwarf_unit_start(sections, unit + 1) - start);
}

/* In a GArray of ascending uint64_t offsets, the index of the last that is at most `offset`, or -1.
 */
ssize_t last_offset_up_to(const GArray *offsets, uint64_t offset);

/* A handle that sees `info` as .debug_info, and those of the others whose bits are in `wanted`. */
struct dwarf_handle *dwarf_sections_open(const struct dwarf_sections *sections, struct cursor info,
                                         unsigned wanted, bool *failed);
