#include "symbols/dwarf/sections.h"

#include "format/search.h"
#include "symbols/elf/compression.h"
#include "symbols/lookup/limits.h"
#include "symbols/lookup/parallel.h"

/* In a whole file, and in a split one. */
static const char *const section_names[DWARF_SECTIONS][2] = {
    [SECTION_INFO] = {".debug_info", ".debug_info.dwo"},
    [SECTION_ABBREV] = {".debug_abbrev", ".debug_abbrev.dwo"},
    [SECTION_LINE] = {".debug_line"},
    [SECTION_STR] = {".debug_str", ".debug_str.dwo"},
    [SECTION_LINE_STR] = {".debug_line_str"},
    [SECTION_STR_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo"},
    [SECTION_ADDR] = {".debug_addr"},
    [SECTION_RANGES] = {".debug_ranges"},
    [SECTION_RNGLISTS] = {".debug_rnglists", ".debug_rnglists.dwo"},
    [SECTION_ARANGES] = {".debug_aranges"},
    [SECTION_CU_INDEX] = {NULL, ".debug_cu_index"},
};

/* In bytes gained by unpacking. */
enum { WORTH_THREADS = 256 << 10, WORTH_WAITING = 64 << 20 };

struct loading {
    struct dwarf_sections *sections;
    const struct elf_section *stored[DWARF_SECTIONS];
};

static void unpack(size_t index, unsigned thread G_GNUC_UNUSED, void *data)
{
    struct loading *loading = data;
    const struct elf_section *stored = loading->stored[index];
    struct cursor *span = &loading->sections->spans[index];
    if (!stored || span->size)
        return;
    *span = section_unpack(stored);
    if (span->data != stored->stored.data)
        elf_file_release(loading->sections->file, stored->stored);
    if ((index == SECTION_STR || index == SECTION_LINE_STR) &&
        !cursor_string_at(*span, span->size - 1))
        *span = (struct cursor){0};
}

static void unpack_all(struct loading *loading, uint64_t growth)
{
    /* The packed form of the largest section is gone before the others take their memory. */
    if (growth >= WORTH_WAITING)
        unpack(SECTION_INFO, 0, loading);
    if (growth >= WORTH_THREADS)
        run_in_parallel(DWARF_SECTIONS, unpack, loading);
    else
        for (int i = 0; i < DWARF_SECTIONS; i++)
            unpack(i, 0, loading);
}

struct dwarf_sections *dwarf_sections_load(const struct elf_file *file, bool is_split)
{
    struct dwarf_sections *sections = g_new(struct dwarf_sections, 1);
    *sections = (struct dwarf_sections){.file = file, .is_split = is_split};
    struct loading loading = {.sections = sections};
    uint64_t growth = 0;
    for (int i = 0; i < DWARF_SECTIONS; i++) {
        const char *name = section_names[i][is_split];
        const struct elf_section *stored = name ? elf_file_section(file, name) : NULL;
        uint64_t size = stored ? section_unpacked_size(stored) : 0;
        loading.stored[i] = stored;
        growth += size ? size - MIN(size, stored->stored.size) : 0;
        allow_work_on(size);
    }
    unpack_all(&loading, growth);
    for (int i = 0; i < DWARF_SECTIONS; i++)
        sections->damaged |= loading.stored[i] && !sections->spans[i].size;
    dwarf_sections_index_units(sections);
    return sections;
}

struct cursor dwarf_record_at(struct cursor section, uint64_t offset)
{
    struct cursor rest = cursor_from(section, offset);
    size_t length_size = dwarf_length_size(rest);
    uint64_t length = length_size == 12 ? cursor_integer(rest, 4, 8) : cursor_integer(rest, 0, 4);
    if (!cursor_part(rest, length_size, length).size)
        return (struct cursor){0};
    return cursor_part(rest, 0, length_size + length);
}

void dwarf_sections_index_units(struct dwarf_sections *sections)
{
    struct cursor info = sections->spans[SECTION_INFO];
    sections->unit_starts = g_array_new(false, false, sizeof(uint64_t));
    uint64_t start = 0, size;
    do {
        g_array_append_val(sections->unit_starts, start);
        size = dwarf_record_at(info, start).size;
        start += size;
    } while (size > 0);
    sections->damaged |= start != info.size;
}

ssize_t last_offset_up_to(const GArray *offsets, uint64_t offset)
{
    size_t count = PARTITION_POINT(i, offsets->len, g_array_index(offsets, uint64_t, i) <= offset);
    return (ssize_t)count - 1;
}

struct dwarf_handle *dwarf_sections_open(const struct dwarf_sections *sections, struct cursor info,
                                         unsigned wanted, bool *failed)
{
    struct handle_section shown[DWARF_SECTIONS];
    size_t count = 0;
    for (int i = 0; i < DWARF_SECTIONS; i++)
        if (i == SECTION_INFO || i == SECTION_ABBREV || (wanted & 1U << i))
            shown[count++] =
                (struct handle_section){.name = section_names[i][sections->is_split],
                                        .bytes = i == SECTION_INFO ? info : sections->spans[i]};
    return dwarf_handle_open(shown, count, failed);
}
