#include "symbols/dwarf/lookup.h"

#include "profile/compare.h"
#include "symbols/dwarf/folded.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/split.h"
#include "symbols/elf/debug_files.h"
#include "symbols/lookup/parallel.h"

/* A unit, and copies of the places in it. */
struct unit_job {
    uint32_t unit;
    uint64_t size;
    GArray *places;
};

struct unit_range {
    uint64_t start, end;
    uint32_t unit;
};

struct dwarf_lookup {
    const struct elf_file *debug;
    struct module_dwarf module;
    struct dwarf_reader *readers[MOST_THREADS];
    GArray *unit_ranges; /* so far; NULL until the DWARF is loaded */
    bool *has_ranges;    /* for each unit */

    struct places places;    /* that are being described */
    uint32_t *unit_of_place; /* NO_INDEX if none holds it */
    GPtrArray *jobs;
};

struct unit_claim {
    struct dwarf_lookup *work;
    uint32_t unit;
};

static struct dwarf_reader *fresh_reader(struct dwarf_lookup *work, unsigned thread)
{
    if (!work->readers[thread])
        work->readers[thread] = dwarf_reader_create(&work->module);
    work->readers[thread]->failed = false;
    return work->readers[thread];
}

static void note_damage(struct lookup *lookup, const char *path)
{
    lookup_note(lookup,
                "the debug data in %s is damaged, so the symbol table stands in for it; "
                "rebuild or reinstall the file",
                path);
}

static void note_any_damage(const struct dwarf_reader *reader)
{
    if (reader->failed)
        note_damage(reader->module->lookup, reader->module->debug_path);
}

static void add_unit_range(uint64_t start, uint64_t end, void *data)
{
    const struct unit_claim *claim = data;
    struct unit_range range = {start, end, claim->unit};
    g_array_append_val(claim->work->unit_ranges, range);
}

/* Every unit that uses a template may describe the one copy of it. The linker kept the first. */
static void claim_places(struct dwarf_lookup *work, guint first_range)
{
    for (guint i = first_range; i < work->unit_ranges->len; i++) {
        const struct unit_range *range = &g_array_index(work->unit_ranges, struct unit_range, i);
        struct places covered = places_between(work->places, range->start, range->end);
        FOR_EACH_PLACE(place, covered) {
            uint32_t *unit = &work->unit_of_place[place - work->places.begin];
            *unit = MIN(*unit, range->unit);
        }
    }
}

static void read_address_table(struct dwarf_lookup *work)
{
    const struct dwarf_sections *main = work->module.main;
    bool failed = false; /* no matter: the units have their own ranges */
    struct dwarf_handle *handle =
        dwarf_sections_open(main, main->spans[SECTION_INFO], 1U << SECTION_ARANGES, &failed);
    Dwarf_Arange *ranges;
    Dwarf_Signed count;
    if (!handle || !DWARF_CALL(handle, dwarf_get_aranges, handle->debug, &ranges, &count))
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Unsigned size;
        Dwarf_Off offset;
        if (!DWARF_CALL(handle, dwarf_get_arange_info_b, ranges[i], NULL, NULL, &start, &size,
                        NULL) ||
            !DWARF_CALL(handle, dwarf_get_arange_cu_header_offset, ranges[i], &offset))
            continue;
        size_t unit = last_offset_up_to(main->unit_starts, offset);
        if (unit >= dwarf_unit_count(main) || dwarf_unit_start(main, unit) != offset)
            continue;
        work->has_ranges[unit] = true;
        if (start >= work->module.code_start)
            add_unit_range(start, start + size, &(struct unit_claim){work, unit});
    }
}

static bool wants_dwarf(const struct place *place)
{
    return !place->is_stub && !(place->by_symbol && place->symbol);
}

static bool any_wants_dwarf(struct places places)
{
    FOR_EACH_PLACE(place, places)
        if (wants_dwarf(place))
            return true;
    return false;
}

/* Every stack starts in _start, which is not worth a search: assemblers list what they describe. */
static bool has_unclaimed_code(const struct dwarf_lookup *work)
{
    struct places all = work->places;
    FOR_EACH_PLACE(place, all)
        if (work->unit_of_place[place - all.begin] == NO_INDEX && wants_dwarf(place) &&
            g_strcmp0(place->symbol, "_start") != 0)
            return true;
    return false;
}

/* dwz makes thousands of partial units. From version 5 on, a unit's header gives its kind. */
static bool may_hold_code(struct cursor unit)
{
    size_t version_at = dwarf_length_size(unit);
    unsigned kind = cursor_integer(unit, version_at + 2, 1);
    return cursor_integer(unit, version_at, 2) != 5 ||
           (kind != DW_UT_partial && kind != DW_UT_type);
}

/* clang and Go write no .debug_aranges, and their units may be linked with gcc's. */
static void assign_places_to_units(struct dwarf_lookup *work)
{
    size_t count = dwarf_unit_count(work->module.main);
    claim_places(work, 0);
    guint known = work->unit_ranges->len;
    if (!has_unclaimed_code(work))
        return;
    for (size_t i = 0; i < count; i++) {
        if (work->has_ranges[i] || !may_hold_code(dwarf_unit_bytes(work->module.main, i)))
            continue;
        work->has_ranges[i] = true;
        struct dwarf_reader *reader = fresh_reader(work, 0);
        g_autoptr(Unit) unit = unit_open(reader, work->module.main, i);
        if (unit)
            die_visit_ranges(unit->root, add_unit_range, &(struct unit_claim){work, i});
        note_any_damage(reader);
    }
    claim_places(work, known);
}

static int largest_first(const void *left, const void *right)
{
    const struct unit_job *a = *(void *const *)left, *b = *(void *const *)right;
    return DESCENDING(a->size, b->size);
}

static GPtrArray *make_jobs(const struct dwarf_lookup *work)
{
    const struct dwarf_sections *main = work->module.main;
    g_autofree struct unit_job **job_of_unit = g_new0(struct unit_job *, dwarf_unit_count(main));
    GPtrArray *jobs = g_ptr_array_new();
    struct places all = work->places;
    FOR_EACH_PLACE(place, all) {
        uint32_t unit = work->unit_of_place[place - all.begin];
        if (unit == NO_INDEX || !wants_dwarf(place))
            continue;
        if (!job_of_unit[unit]) {
            job_of_unit[unit] = g_new(struct unit_job, 1);
            *job_of_unit[unit] = (struct unit_job){unit, dwarf_unit_bytes(main, unit).size,
                                                   g_array_new(false, false, sizeof *place)};
            g_ptr_array_add(jobs, job_of_unit[unit]);
        }
        g_array_append_val(job_of_unit[unit]->places, *place);
    }
    g_ptr_array_sort(jobs, largest_first);
    return jobs;
}

static void keep_results(struct places all, struct places results)
{
    FOR_EACH_PLACE(result, results) {
        struct places same = places_between(all, result->address, result->address + 1);
        FOR_EACH_PLACE(place, same) {
            place->position = result->position;
            place->scope = result->scope;
            place->unit = result->unit;
            place->unit_name = result->unit_name;
            if (place->role == PLACE_JUMP || place->role != result->role)
                continue;
            place->entry = result->entry;
            place->target = result->target;
            place->jumps = result->jumps;
        }
    }
}

static void read_unit(size_t index, unsigned thread, void *data)
{
    struct dwarf_lookup *work = data;
    const struct unit_job *job = work->jobs->pdata[index];
    struct place *first = &g_array_index(job->places, struct place, 0);
    struct places places = {first, first + job->places->len};
    struct dwarf_reader *reader = fresh_reader(work, thread);
    g_autoptr(Unit) unit = unit_open(reader, work->module.main, job->unit);
    if (unit) {
        /* Entries are looked up apart from other places, and need no lines. */
        if (first->role != PLACE_FUNCTION)
            unit_find_lines(unit, places);
        /* A split unit's lines are in the program, and stand whatever its other part is like. */
        if (!reader->failed && unit_split_name(unit))
            keep_results(work->places, places);
        g_autoptr(Unit) split = open_split_unit(unit);
        unit_find_scopes(split ? split : unit, places);
        const char *name = die_string((split ? split : unit)->root, DW_AT_name);
        FOR_EACH_PLACE(place, places) {
            place->unit = job->unit;
            place->unit_name = name;
        }
    }
    if (!reader->failed)
        keep_results(work->places, places);
    note_any_damage(reader);
    elf_file_release(work->module.main->file, dwarf_unit_bytes(work->module.main, job->unit));
}

static uint64_t lowest_code_address(const struct elf_file *file)
{
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].header.sh_flags & SHF_EXECINSTR)
            lowest = MIN(lowest, file->sections[i].header.sh_addr);
    return lowest == UINT64_MAX ? 1 : lowest;
}

struct dwarf_lookup *dwarf_lookup_create(struct lookup *lookup, const struct elf_file *debug,
                                         const char *program_path)
{
    struct dwarf_lookup *work = g_new(struct dwarf_lookup, 1);
    *work = (struct dwarf_lookup){debug, .module = {.lookup = lookup,
                                                    .program_path = program_path,
                                                    .debug_path = debug->path,
                                                    .code_start = lowest_code_address(debug)}};
    return work;
}

static void load(struct dwarf_lookup *work)
{
    struct module_dwarf *module = &work->module;
    const struct elf_file *supplement = find_supplement(work->debug, module->lookup);
    module->main = dwarf_sections_load(work->debug, false);
    module->supplement = supplement ? dwarf_sections_load(supplement, false) : NULL;
    module->package = load_package(module->program_path, module->debug_path);
    if (module->main->damaged)
        note_damage(module->lookup, module->debug_path);
    work->unit_ranges = g_array_new(false, false, sizeof(struct unit_range));
    work->has_ranges = g_new0(bool, dwarf_unit_count(module->main) + 1);
    read_address_table(work);
}

void dwarf_add_folded_symbols(struct dwarf_lookup *work, struct places places, GArray *symbols)
{
    if (!elf_file_section_holds(work->debug, ".comment", "mold ") || !any_wants_dwarf(places))
        return;
    if (!work->unit_ranges)
        load(work);
    add_folded_symbols(fresh_reader(work, 0), places, symbols);
}

bool dwarf_describe(struct dwarf_lookup *work, struct places places)
{
    size_t count = places.end - places.begin;
    if (!any_wants_dwarf(places))
        return true;
    if (!work->unit_ranges)
        load(work);
    work->places = places;
    work->unit_of_place = memset(g_new(uint32_t, count), 0xff, count * sizeof(uint32_t));
    assign_places_to_units(work);
    elf_file_release(work->debug, work->module.main->spans[SECTION_INFO]);
    work->jobs = make_jobs(work);
    run_in_parallel(work->jobs->len, read_unit, work);
    FOR_EACH_PLACE(place, places)
        if (place->position.file)
            return true;
    return false;
}
