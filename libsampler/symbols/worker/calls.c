#include "symbols/worker/calls.h"

#include "arch/abi.h"
#include "arch/instruction.h"
#include "profile/compare.h"
#include "symbols/elf/jumps.h"
#include "symbols/elf/shared_bodies.h"

/* What lies beyond these limits counts as unknown. Each step reads the units that it touches. */
enum { MOST_STEPS = 12, MOST_FUNCTIONS = 8192 };

struct explorer {
    struct lookup *lookup;
    const struct elf_file *program;
    struct dwarf_lookup *dwarf;
    struct symbol_index *index;
    GHashTable *seen; /* entries of functions */
    GArray *pending;  /* of struct place: the next step's functions */
    GArray *jumps;    /* of struct place: those of all functions so far */
};

/* Where the caller's instruction goes, if that is a function of this module; else 0. */
static uint64_t direct_target(const struct elf_file *program, const struct place *caller)
{
    uint64_t after = caller->address + 1;
    struct cursor code = program && program->machine == OWN_ELF_MACHINE
                             ? elf_file_bytes_at(program, after - LONGEST_CALL)
                             : (struct cursor){0};
    struct instruction call;
    if (code.size < LONGEST_CALL || !instruction_call_before(code.data, after, &call) ||
        call.operation != OP_CALL)
        return 0;
    const struct elf_section *section = elf_file_code_section(program, call.target);
    return section && !strstr(section->name, "plt") ? call.target : 0;
}

void mark_callers(struct lookup *lookup, const struct lookup_request *request,
                  const struct elf_file *program)
{
    struct place *places = lookup->places.begin;
    for (const struct seen_call *call = request->calls; call < request->calls + request->call_count;
         call++) {
        struct place *caller = &places[call->caller];
        const struct place *callee = call->callee == NO_INDEX ? NULL : &places[call->callee];
        caller->called_address = caller->called_address ?: direct_target(program, caller);
        /* Nearly every call's instruction shows that nothing came between. */
        caller->is_caller |= !callee || callee->sharers || !caller->called_address ||
                             caller->called_address != callee->function_address;
    }
}

static void resolve(struct explorer *explorer, struct call_target *target)
{
    const struct symbol *symbol =
        !target->address && target->name
            ? symbol_index_find(explorer->index, target->name, target->is_external)
            : NULL;
    if (symbol && !symbol->is_resolver)
        target->address = symbol->address;
}

static void explore(struct explorer *explorer, uint64_t entry)
{
    struct place place = {entry, .role = PLACE_FUNCTION};
    if (entry && g_hash_table_size(explorer->seen) < MOST_FUNCTIONS &&
        g_hash_table_add(explorer->seen, GSIZE_TO_POINTER(entry)))
        g_array_append_val(explorer->pending, place);
}

static bool is_named(const struct place *place, const char *name)
{
    const struct scope *scope = place->scope;
    while (scope && scope->caller)
        scope = scope->caller;
    return g_strcmp0(name, place->symbol) == 0 ||
           (scope && (g_strcmp0(name, scope->function->linkage_name) == 0 ||
                      g_strcmp0(name, scope->function->name) == 0));
}

static void follow_call(struct explorer *explorer, struct call_target *target,
                        const struct place *callee)
{
    /* By far the most calls are of this kind, and need no index. */
    if (callee && !target->address && target->name && is_named(callee, target->name))
        target->address = callee->entry ?: callee->function_address;
    resolve(explorer, target);
    if (!callee ||
        (target->address != callee->entry && target->address != callee->function_address))
        explore(explorer, target->address);
}

static void follow_export(struct explorer *explorer, const char *name)
{
    const struct symbol *symbol = symbol_index_find_exported(explorer->index, name);
    if (!symbol)
        return;
    struct place place = {symbol->address,
                          .role = symbol->is_resolver ? PLACE_RESOLVER : PLACE_EXPORT,
                          .target = g_new0(struct call_target, 1)};
    place.target->name = name;
    g_array_append_val(explorer->lookup->further_places, place);
    if (!symbol->is_resolver)
        explore(explorer, symbol->address);
}

static void follow_jumps(struct explorer *explorer, const struct place *function, bool may_go_on)
{
    if (function->jumps->coverage != JUMPS_SOME &&
        add_unlisted_jumps(function->jumps, explorer->program, explorer->index->symbols))
        function->jumps->coverage = JUMPS_ALL;
    for (guint i = 0; i < function->jumps->list->len; i++) {
        const struct jump *jump = &g_array_index(function->jumps->list, struct jump, i);
        struct place place = {jump->address, .role = PLACE_JUMP, .entry = function->address,
                              .target = jump->target};
        g_array_append_val(explorer->jumps, place);
        if (!jump->target)
            continue;
        resolve(explorer, jump->target);
        if (may_go_on)
            explore(explorer, jump->target->address);
    }
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return ASCENDING(a->address, b->address);
}

static struct places describe(struct explorer *explorer, GArray *list)
{
    g_array_sort(list, compare_places);
    struct places places = {(struct place *)list->data, (struct place *)list->data + list->len};
    GArray *symbols = explorer->index->symbols;
    name_by_sized_symbols(places, symbols);
    guint count = symbols->len;
    dwarf_add_folded_symbols(explorer->dwarf, places, symbols);
    /* The index points into the table, which may have moved. */
    if (symbols->len != count)
        explorer->index->by_name = NULL;
    explorer->lookup->has_shared_bodies |=
        find_shared_bodies(places, symbols, explorer->lookup->is_system);
    dwarf_describe(explorer->dwarf, places);
    return places;
}

static void take_step(struct explorer *explorer, bool may_go_on)
{
    g_autoptr(GArray) step = explorer->pending;
    explorer->pending = g_array_new(false, false, sizeof(struct place));
    struct places functions = describe(explorer, step);
    FOR_EACH_PLACE(function, functions)
        if (function->jumps) {
            follow_jumps(explorer, function, may_go_on);
            g_array_append_vals(explorer->lookup->further_places, function, 1);
        }
}

/* The instruction knows best: DWARF may name a function when one of its clones is called. */
static struct call_target *target_of(struct place *caller)
{
    if (caller->is_caller && caller->called_address) {
        caller->target = caller->target ?: g_new0(struct call_target, 1);
        caller->target->address = caller->called_address;
    }
    return caller->target;
}

void follow_calls(struct lookup *lookup, const struct lookup_request *request,
                  const struct elf_file *program, struct dwarf_lookup *dwarf,
                  struct symbol_index *index)
{
    struct explorer explorer = {lookup,
                                program,
                                dwarf,
                                index,
                                g_hash_table_new(NULL, NULL),
                                g_array_new(false, false, sizeof(struct place)),
                                g_array_new(false, false, sizeof(struct place))};
    struct place *places = lookup->places.begin;
    for (const struct seen_call *call = request->calls; call < request->calls + request->call_count;
         call++) {
        struct call_target *target = target_of(&places[call->caller]);
        if (target)
            follow_call(&explorer, target, call->callee == NO_INDEX ? NULL : &places[call->callee]);
    }
    for (const char *const *name = request->exports; name && *name; name++)
        follow_export(&explorer, *name);
    for (unsigned steps = 1; dwarf && explorer.pending->len; steps++)
        take_step(&explorer, steps < MOST_STEPS);
    if (explorer.jumps->len) {
        describe(&explorer, explorer.jumps);
        g_array_append_vals(lookup->further_places, explorer.jumps->data, explorer.jumps->len);
    }
}
