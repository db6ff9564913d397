#include "symbols/dwarf/lookup.h"

#include "profile/compare.h"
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

struct work {
    struct module_dwarf module;
    struct dwarf_reader *readers[MOST_THREADS];
    uint32_t *unit_of_place; /* NO_INDEX if none holds it */
    GPtrArray *jobs;
};

struct unit_claim {
    struct work *work;
    uint32_t unit;
};

static struct dwarf_reader *fresh_reader(struct work *work, unsigned thread)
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

/* Every unit that uses a template may describe the one copy of it. The linker kept the first. */
static void claim_places(uint64_t start, uint64_t end, void *data)
{
    const struct unit_claim *claim = data;
    struct places all = claim->work->module.lookup->places;
    struct places covered = places_between(all, start, end);
    FOR_EACH_PLACE(place, covered) {
        uint32_t *unit = &claim->work->unit_of_place[place - all.begin];
        *unit = MIN(*unit, claim->unit);
    }
}

/* Sets `listed` for each unit that .debug_aranges has. */
static void claim_by_address_table(struct work *work, bool *listed)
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
        listed[unit] = true;
        if (start >= work->module.code_start)
            claim_places(start, start + size, &(struct unit_claim){work, unit});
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
static bool has_unclaimed_code(const struct work *work)
{
    struct places all = work->module.lookup->places;
    FOR_EACH_PLACE(place, all)
        if (work->unit_of_place[place - all.begin] == NO_INDEX && wants_dwarf(place) &&
            g_strcmp0(place->symbol, "_start") != 0)
            return true;
    return false;
}

/* dwz makes thousands of partial units. From version 5 on, a unit's header gives its kind. */
static bool may_hold_code(struct span unit)
{
    size_t version_at = dwarf_length_size(unit);
    unsigned kind = span_integer(unit, version_at + 2, 1);
    return span_integer(unit, version_at, 2) != 5 || (kind != DW_UT_partial && kind != DW_UT_type);
}

/* clang and Go write no .debug_aranges, and their units may be linked with gcc's. */
static void assign_places_to_units(struct work *work)
{
    size_t count = dwarf_unit_count(work->module.main);
    g_autofree bool *listed = g_new0(bool, count + 1);
    claim_by_address_table(work, listed);
    if (!has_unclaimed_code(work))
        return;
    for (size_t i = 0; i < count; i++) {
        if (listed[i] || !may_hold_code(dwarf_unit_bytes(work->module.main, i)))
            continue;
        struct dwarf_reader *reader = fresh_reader(work, 0);
        g_autoptr(Unit) unit = unit_open(reader, work->module.main, i);
        if (unit)
            die_visit_ranges(unit->root, claim_places, &(struct unit_claim){work, i});
        note_any_damage(reader);
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct unit_job *a = *(void *const *)left, *b = *(void *const *)right;
    return DESCENDING(a->size, b->size);
}

static GPtrArray *make_jobs(const struct work *work)
{
    const struct dwarf_sections *main = work->module.main;
    g_autofree struct unit_job **job_of_unit = g_new0(struct unit_job *, dwarf_unit_count(main));
    GPtrArray *jobs = g_ptr_array_new();
    struct places all = work->module.lookup->places;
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
        }
    }
}

static void read_unit(size_t index, unsigned thread, void *data)
{
    struct work *work = data;
    const struct unit_job *job = work->jobs->pdata[index];
    struct place *first = &g_array_index(job->places, struct place, 0);
    struct places places = {first, first + job->places->len};
    struct dwarf_reader *reader = fresh_reader(work, thread);
    g_autoptr(Unit) unit = unit_open(reader, work->module.main, job->unit);
    if (unit) {
        unit_find_lines(unit, places);
        /* A split unit's lines are in the program, and stand whatever its other part is like. */
        if (!reader->failed && unit_split_name(unit))
            keep_results(work->module.lookup->places, places);
        g_autoptr(Unit) split = open_split_unit(unit);
        unit_find_scopes(split ? split : unit, places);
    }
    if (!reader->failed)
        keep_results(work->module.lookup->places, places);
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

bool look_up_dwarf(struct lookup *lookup, const struct elf_file *debug, const char *program_path)
{
    size_t count = lookup->places.end - lookup->places.begin;
    if (!any_wants_dwarf(lookup->places))
        return true;
    const struct elf_file *supplement = find_supplement(debug, lookup);
    struct work work = {
        .module = {.lookup = lookup,
                   .program_path = program_path,
                   .debug_path = debug->path,
                   .main = dwarf_sections_load(debug, false),
                   .supplement = supplement ? dwarf_sections_load(supplement, false) : NULL,
                   .package = load_package(program_path, debug->path),
                   .code_start = lowest_code_address(debug)},
        .unit_of_place = memset(g_new(uint32_t, count), 0xff, count * sizeof(uint32_t)),
    };
    if (work.module.main->damaged)
        note_damage(lookup, debug->path);
    assign_places_to_units(&work);
    elf_file_release(debug, work.module.main->spans[SECTION_INFO]);
    work.jobs = make_jobs(&work);
    run_in_parallel(work.jobs->len, read_unit, &work);
    FOR_EACH_PLACE(place, lookup->places)
        if (place->position.file)
            return true;
    return false;
}
