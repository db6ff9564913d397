#include "symbols/dwarf/split.h"

#include <string.h>

static const struct dwarf_sections *load_split_file(const char *path)
{
    const struct elf_file *file = elf_file_open(path);
    return file ? dwarf_sections_load(file, true) : NULL;
}

const struct dwarf_sections *load_package(const char *program_path, const char *debug_path)
{
    g_autofree char *by_program = g_strconcat(program_path, ".dwp", NULL);
    g_autofree char *by_debug = g_strconcat(debug_path, ".dwp", NULL);
    const struct dwarf_sections *package = load_split_file(by_program);
    return package ? package : load_split_file(by_debug);
}

/* Both parts carry the same id: in the header since version 5, before that in an attribute. */
static uint64_t split_id(struct unit *unit)
{
    if (unit->version < 5)
        return die_number(unit->root, DW_AT_GNU_dwo_id);
    uint64_t offset = unit->start + (unit->offset_size == 8 ? 24 : 12);
    return cursor_integer(unit->sections->spans[SECTION_INFO], offset, sizeof(uint64_t));
}

static struct unit *find_unit(struct unit *skeleton, const struct dwarf_sections *sections)
{
    for (size_t i = 0; sections && i < dwarf_unit_count(sections); i++) {
        g_autoptr(Unit) unit = unit_open(skeleton->reader, sections, i);
        if (unit && split_id(unit) == split_id(skeleton)) {
            unit->skeleton = skeleton;
            return g_steal_pointer(&unit);
        }
    }
    return NULL;
}

/* The unit's share of each of the package's sections, as if it were a .dwo file again. */
static const struct dwarf_sections *extract_from_package(struct unit *skeleton)
{
    static const struct {
        enum dwarf_section section;
        unsigned column;
    } shares[] = {{SECTION_INFO, DW_SECT_INFO},
                  {SECTION_ABBREV, DW_SECT_ABBREV},
                  {SECTION_STR_OFFSETS, DW_SECT_STR_OFFSETS},
                  {SECTION_RNGLISTS, DW_SECT_RNGLISTS}};
    struct dwarf_reader *reader = skeleton->reader;
    const struct dwarf_sections *package = reader->module->package;
    struct dwarf_handle *index = package
                                     ? dwarf_sections_open(package, package->spans[SECTION_INFO],
                                                           1U << SECTION_CU_INDEX, &reader->failed)
                                     : NULL;
    if (!index)
        return NULL;
    Dwarf_Sig8 key;
    memcpy(&key, &(uint64_t){split_id(skeleton)}, sizeof key);
    Dwarf_Debug_Fission_Per_CU row = {0};
    bool found = DWARF_CALL(index, dwarf_get_debugfission_for_key, index->debug, &key, "cu", &row);
    dwarf_handle_close(index);
    if (!found)
        return NULL;
    struct dwarf_sections *extract = g_memdup2(package, sizeof *package);
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++)
        extract->spans[shares[i].section] =
            cursor_part(package->spans[shares[i].section], row.pcu_offset[shares[i].column],
                        row.pcu_size[shares[i].column]);
    dwarf_sections_index_units(extract);
    return extract;
}

/* Where the compiler left it, or else near the program, which may have moved with it. */
static struct unit *find_in_own_file(struct unit *skeleton, const char *name)
{
    const char *folder =
        g_path_is_absolute(name) ? NULL : die_string(skeleton->root, DW_AT_comp_dir);
    g_autofree char *beside = g_path_get_dirname(skeleton->reader->module->program_path);
    g_autofree char *last_part = g_path_get_basename(name);
    const char *const candidates[][2] = {
        {folder ? folder : "", name}, {beside, name}, {beside, last_part}};
    struct unit *unit = NULL;
    for (size_t i = 0; !unit && i < G_N_ELEMENTS(candidates); i++) {
        g_autofree char *path = g_build_filename(candidates[i][0], candidates[i][1], NULL);
        unit = find_unit(skeleton, load_split_file(path));
    }
    return unit;
}

const char *unit_split_name(struct unit *unit)
{
    const char *name = die_string(unit->root, DW_AT_dwo_name);
    return name ? name : die_string(unit->root, DW_AT_GNU_dwo_name);
}

struct unit *open_split_unit(struct unit *skeleton)
{
    const char *name = unit_split_name(skeleton);
    if (!name)
        return NULL;
    struct unit *unit = find_unit(skeleton, extract_from_package(skeleton));
    if (!unit && !(unit = find_in_own_file(skeleton, name))) {
        __atomic_store_n(&skeleton->reader->module->lookup->lacks_debug_parts, true,
                         __ATOMIC_RELAXED);
        lookup_note(skeleton->reader->module->lookup,
                    "%s is missing or from another build, so inlined calls in %s may not show; "
                    "keep the .dwo files, or a .dwp file beside the program",
                    name, skeleton->reader->module->program_path);
    }
    return unit;
}
