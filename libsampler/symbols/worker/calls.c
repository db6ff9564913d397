#include "symbols/worker/calls.h"

#include "arch/instruction.h"
#include "profile/compare.h"
#include "symbols/elf/shared_bodies.h"

/* What lies beyond these limits counts as unknown. Each step reads the units that it touches. */
enum { MOST_STEPS = 12, MOST_FUNCTIONS = 8192 };

struct explorer {
    struct lookup *lookup;
    struct dwarf_lookup *dwarf;
    struct symbol_index *index;
    GHashTable *seen; /* entries of functions */
    GArray *pending;  /* of struct place: the next step's */
};

/* Nearly every call's instruction shows that nothing came between. */
static bool plainly_calls(const struct elf_file *program, const struct place *caller,
                          const struct place *callee)
{
    uint64_t after = caller->address + 1;
    struct span code = elf_file_bytes_at(program, after - LONGEST_CALL);
    struct instruction call;
    return code.size >= LONGEST_CALL && instruction_call_before(code.data, after, &call) &&
           call.operation == OP_CALL && call.target == callee->function_address && !callee->sharers;
}

void mark_callers(struct lookup *lookup, const struct lookup_request *request,
                  const struct elf_file *program)
{
    struct place *places = lookup->places.begin;
    for (const struct seen_call *call = request->calls; call < request->calls + request->call_count;
         call++)
        if (!program || call->callee == NO_INDEX ||
            !plainly_calls(program, &places[call->caller], &places[call->callee]))
            places[call->caller].is_caller = true;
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
    for (guint i = 0; i < function->jumps->list->len; i++) {
        const struct jump *jump = &g_array_index(function->jumps->list, struct jump, i);
        struct place place = {jump->address, .role = PLACE_JUMP, .entry = function->address,
                              .target = jump->target};
        g_array_append_val(explorer->pending, place);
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

static void take_step(struct explorer *explorer, bool may_go_on)
{
    g_autoptr(GArray) step = explorer->pending;
    explorer->pending = g_array_new(false, false, sizeof(struct place));
    g_array_sort(step, compare_places);
    struct places places = {(struct place *)step->data, (struct place *)step->data + step->len};
    const GArray *symbols = explorer->index->symbols;
    name_by_sized_symbols(places, symbols);
    explorer->lookup->has_shared_bodies |=
        find_shared_bodies(places, symbols, explorer->lookup->is_system);
    dwarf_describe(explorer->dwarf, places);
    FOR_EACH_PLACE(place, places) {
        if (place->jumps)
            follow_jumps(explorer, place, may_go_on);
        if (place->jumps || place->role == PLACE_JUMP)
            g_array_append_vals(explorer->lookup->further_places, place, 1);
    }
}

void follow_calls(struct lookup *lookup, const struct lookup_request *request,
                  struct dwarf_lookup *dwarf, struct symbol_index *index)
{
    struct explorer explorer = {lookup, dwarf, index, g_hash_table_new(NULL, NULL),
                                g_array_new(false, false, sizeof(struct place))};
    for (const struct seen_call *call = request->calls; call < request->calls + request->call_count;
         call++) {
        struct place *places = lookup->places.begin;
        if (places[call->caller].target)
            follow_call(&explorer, places[call->caller].target,
                        call->callee == NO_INDEX ? NULL : &places[call->callee]);
    }
    for (const char *const *name = request->exports; name && *name; name++)
        follow_export(&explorer, *name);
    for (unsigned steps = 1; dwarf && explorer.pending->len; steps++)
        take_step(&explorer, steps < MOST_STEPS);
}
