#include "symbols/worker/module.h"

#include "symbols/dwarf/lookup.h"
#include "symbols/dwarf/namesakes.h"
#include "symbols/dwarf/unnamed_code.h"
#include "symbols/elf/compression.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/language.h"
#include "symbols/elf/module_file.h"
#include "symbols/elf/shared_bodies.h"
#include "symbols/elf/stubs.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/lookup/limits.h"
#include "symbols/lookup/system_paths.h"
#include "symbols/runtimes/go_table.h"
#include "symbols/runtimes/perf_map.h"
#include "symbols/worker/calls.h"

static GArray *look_up_symbols(struct lookup *lookup, const struct elf_file *program,
                               const struct elf_file *debug, const struct lookup_request *request)
{
    GArray *symbols = symbol_table_create();
    const struct elf_file *mini = program && !debug ? open_mini_debug_info(program) : NULL;
    const struct elf_file *files[] = {program, debug == program ? NULL : debug, mini};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i]) {
            allow_work_on(g_bytes_get_size(files[i]->bytes));
            symbol_table_add(symbols, files[i]);
            if (files[i]->damaged)
                lookup_note(lookup,
                            "%s is damaged, so names may be missing; rebuild or reinstall it",
                            files[i]->path);
        }
    name_by_sized_symbols(lookup->places, symbols);
    if (program)
        name_stubs(lookup->places, program, symbols);
    if (program && !request->without_dwarf)
        find_unnamed_functions(lookup->places, program, symbols,
                               request->module.kind == MODULE_VDSO);
    if (program && request->module.is_executable)
        name_entry_point(lookup->places, program);
    name_by_labels(lookup->places, program ? program : debug, symbols);
    lookup->source = symbols->len ? SYMBOLS_TABLE : SYMBOLS_NONE;
    return symbols;
}

static const struct elf_file *open_program(const struct lookup_request *request, GError **error)
{
    const struct elf_file *program = module_file_open(&request->module, error);
    return program || !request->kept_path
               ? program
               : module_file_open_at(&request->module, request->kept_path, NULL);
}

static void look_up_go_table(struct lookup *lookup, const struct elf_file *program)
{
    struct go_table table;
    if (go_table_find(program, &table) &&
        go_table_apply(&table, lookup->places, g_ptr_array_new()) &&
        lookup->source != SYMBOLS_DWARF)
        lookup->source = SYMBOLS_GO_TABLE;
}

static void look_up_elf(struct lookup *lookup, const struct lookup_request *request)
{
    const struct profile_module *module = &request->module;
    g_autoptr(GError) error = NULL;
    const struct elf_file *program = open_program(request, &error);
    /* A debug file found by build id still describes a program that is gone. */
    const struct elf_file *debug =
        find_debug_file(module, program, request->kept_debug_path, lookup);
    if (!program && !debug) {
        bool changed = error->code == MODULE_FILE_CHANGED;
        lookup->source = changed ? SYMBOLS_CHANGED_FILE : SYMBOLS_MISSING_FILE;
        lookup_note(lookup, "%s; put back the file that ran, or record again", error->message);
        return;
    }
    if (debug && debug != program)
        lookup->debug_path = debug->path;
    if (request->without_dwarf)
        lookup_note(lookup,
                    "the debug data in %s is damaged or did not fit in memory, so the symbol table "
                    "stands in for it",
                    debug ? debug->path : module->path);
    GArray *symbols = look_up_symbols(lookup, program, debug, request);
    struct dwarf_lookup *dwarf =
        debug && !request->without_dwarf ? dwarf_lookup_create(lookup, debug, module->path) : NULL;
    if (dwarf)
        dwarf_add_folded_symbols(dwarf, lookup->places, symbols);
    lookup->has_shared_bodies = find_shared_bodies(lookup->places, symbols, lookup->is_system);
    mark_callers(lookup, request, program);
    if (dwarf && dwarf_describe(dwarf, lookup->places))
        lookup->source = SYMBOLS_DWARF;
    struct symbol_index index = {.symbols = symbols, .file = program ?: debug};
    follow_calls(lookup, request, program, dwarf, &index);
    tell_namesakes_apart(lookup);
    lookup->language = language_of(program ?: debug, lookup->source != SYMBOLS_DWARF);
    if (program && lookup->language == LANGUAGE_GO && !request->without_dwarf)
        look_up_go_table(lookup, program);
}

struct lookup lookup_module(const struct lookup_request *request)
{
    struct place *places = g_new0(struct place, request->address_count + 1);
    for (size_t i = 0; i < request->address_count; i++)
        places[i] = (struct place){request->addresses[i],
                                   .by_symbol = request->by_symbol && request->by_symbol[i]};
    struct lookup lookup = {{places, places + request->address_count},
                            g_array_new(false, false, sizeof(struct place)),
                            .source = SYMBOLS_NONE,
                            .is_system =
                                request->module.path && is_system_path(request->module.path)};
    if (request->module.kind == MODULE_ANONYMOUS)
        look_up_perf_map(&lookup, request->kept_path ?: perf_map_path(request->module.pid),
                         request->started_unix_ns);
    else
        look_up_elf(&lookup, request);
    /* The way to a kept file means nothing once this run of sprof is over. */
    if (lookup.debug_path && g_str_has_prefix(lookup.debug_path, "/proc/"))
        lookup.debug_path = NULL;
    return lookup;
}
