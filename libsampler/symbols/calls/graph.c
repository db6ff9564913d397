#include "symbols/calls/graph.h"

#include "symbols/lookup/system_paths.h"

#include <string.h>

enum { MOST_VISITS = 1024 }; /* in one search; past that, anything is possible */

struct graph_function {
    struct found entry;
    GPtrArray *jumps; /* of struct found_place, in the same answer */
    unsigned visited; /* by the search of that number */
};

struct graph_module {
    GHashTable *functions; /* by entry */
    GHashTable *exports;   /* by interned name: a struct found_place, or NULL if asked in vain */
    GHashTable *wanted;
};

struct call_graph {
    const struct profile *profile;
    struct graph_module *modules;
    unsigned searches;
};

/* Where a call or a jump leads, seen from the callee. */
struct destination {
    enum { NOWHERE, ANYWHERE, CALLEE, FUNCTION } kind;
    struct graph_function *function;
};

struct search {
    struct call_graph *graph;
    struct found callee;
    bool is_hot;
    unsigned visits;
};

static void function_free(void *data)
{
    struct graph_function *function = data;
    g_ptr_array_unref(function->jumps);
    g_free(function);
}

struct call_graph *call_graph_create(const struct profile *profile)
{
    struct call_graph *graph = g_new(struct call_graph, 1);
    *graph =
        (struct call_graph){profile, g_new(struct graph_module, PROFILE_COUNT(profile, module)), 0};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        graph->modules[i] =
            (struct graph_module){g_hash_table_new_full(NULL, NULL, NULL, function_free),
                                  g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return graph;
}

void call_graph_destroy(struct call_graph *graph)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(graph->profile, module); i++) {
        g_hash_table_unref(graph->modules[i].functions);
        g_hash_table_unref(graph->modules[i].exports);
        g_hash_table_unref(graph->modules[i].wanted);
    }
    g_free(graph->modules);
    g_free(graph);
}

/* A function comes before its jumps. An earlier answer may have described it already. */
void call_graph_add(struct call_graph *graph, const struct answer *answer)
{
    struct graph_module *module = &graph->modules[answer->module];
    for (const struct found_place *place = answer->places;
         place < answer->places + answer->place_count; place++) {
        if (place->role == PLACE_ASKED)
            continue;
        void *entry = GSIZE_TO_POINTER(place->role == PLACE_JUMP ? place->entry : place->address);
        struct graph_function *function = g_hash_table_lookup(module->functions, entry);
        if (place->role == PLACE_FUNCTION && !function) {
            struct graph_function fresh = {{answer, place}, g_ptr_array_new(), 0};
            g_hash_table_insert(module->functions, entry, g_memdup2(&fresh, sizeof fresh));
        } else if (place->role == PLACE_JUMP && function && function->entry.answer == answer) {
            g_ptr_array_add(function->jumps, (void *)place);
        } else if (place->role == PLACE_EXPORT || place->role == PLACE_RESOLVER) {
            g_hash_table_insert(module->exports, (void *)place->target.name, (void *)place);
        }
    }
}

const char **call_graph_take_wanted(struct call_graph *graph, uint32_t index)
{
    struct graph_module *module = &graph->modules[index];
    if (!g_hash_table_size(module->wanted))
        return NULL;
    const char **names = (const char **)g_hash_table_get_keys_as_array(module->wanted, NULL);
    g_hash_table_remove_all(module->wanted);
    for (const char **name = names; *name; name++)
        g_hash_table_insert(module->exports, (void *)*name, NULL);
    return names;
}

static const struct profile_frame *outer_frame(struct found found)
{
    return &found.answer->frames[found.place->first_frame];
}

static bool callee_has_name(const struct search *search, const char *name)
{
    const struct profile_frame *frame = outer_frame(search->callee);
    if (!frame->is_stub || !frame->linkage_name)
        return name == frame->linkage_name || name == frame->function;
    return g_str_has_prefix(frame->linkage_name, name) &&
           g_str_equal(frame->linkage_name + strlen(name), "@plt");
}

/* A function's clones and parts have its name, and jumps between them are no calls. */
static struct destination destination_at(const struct search *search, uint32_t module,
                                         uint64_t address)
{
    struct found callee = search->callee;
    struct graph_function *function =
        g_hash_table_lookup(search->graph->modules[module].functions, GSIZE_TO_POINTER(address));
    const char *name = function ? outer_frame(function->entry)->function : NULL;
    if (module == callee.answer->module &&
        (address == callee.place->entry || address == callee.place->function_address ||
         (name && name == outer_frame(callee)->function)))
        return (struct destination){CALLEE, NULL};
    /* The walk leaves out the sampler's frames, so a missing one is no sign of a jump. */
    if (function && is_sampler_path(PROFILE_AT(search->graph->profile, module, module)->path))
        return (struct destination){ANYWHERE, NULL};
    return (struct destination){function ? FUNCTION : ANYWHERE, function};
}

/* False if the module is yet to be asked. */
static bool find_export(const struct search *search, uint32_t index, const char *name,
                        const struct found_place **export)
{
    const struct profile_module *module = PROFILE_AT(search->graph->profile, module, index);
    struct graph_module *known = &search->graph->modules[index];
    *export = NULL;
    if (g_hash_table_lookup_extended(known->exports, name, NULL, (void **)export) ||
        module->kind != MODULE_FILE)
        return true;
    if (search->is_hot || !is_system_path(module->path))
        g_hash_table_add(known->wanted, (void *)name);
    return false;
}

static struct destination destination_of_export(const struct search *search, uint32_t module,
                                                const struct found_place *export)
{
    if (export->role == PLACE_EXPORT)
        return destination_at(search, module, export->address);
    /* An indirect function chooses among its module's own code, and the kernel's. */
    uint32_t callee = search->callee.answer->module;
    bool fits =
        module == callee || PROFILE_AT(search->graph->profile, module, callee)->kind == MODULE_VDSO;
    return (struct destination){fits ? CALLEE : NOWHERE, NULL};
}

/* The order of loading is not recorded, so the name must be the callee's module's, or else only one
 * library's. */
static struct destination destination_of_name(const struct search *search, const char *name)
{
    const struct profile *profile = search->graph->profile;
    const struct destination unknown = {ANYWHERE, NULL};
    const struct found_place *export, *only = NULL;
    uint32_t home = search->callee.answer->module, count = 0;
    if (!find_export(search, home, name, &export))
        return unknown;
    if (export)
        return destination_of_export(search, home, export);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        if (!PROFILE_AT(profile, module, i)->is_executable &&
            find_export(search, i, name, &export) && export) {
            only = export;
            home = i;
            count++;
        }
    return count == 1 ? destination_of_export(search, home, only) : unknown;
}

static struct destination destination_of(const struct search *search, uint32_t module,
                                         const struct found_place *site)
{
    const struct call_target *target = &site->target;
    if (target->name && target->is_external && callee_has_name(search, target->name))
        return (struct destination){CALLEE, NULL};
    if (target->address)
        return destination_at(search, module, target->address);
    if (target->name && target->is_external)
        return destination_of_name(search, target->name);
    return (struct destination){ANYWHERE, NULL};
}

static struct destination jump_destination(const struct search *search,
                                           const struct graph_function *function, guint jump)
{
    return destination_of(search, function->entry.answer->module, function->jumps->pdata[jump]);
}

static bool lists_all_jumps(const struct graph_function *function)
{
    return function->entry.place->coverage == JUMPS_ALL;
}

/* Depth first. On success, `path`, which may be NULL, gains the functions from the last back. */
static bool visit(struct search *search, struct destination to, bool known_only, GPtrArray *path)
{
    if (to.kind != FUNCTION)
        return to.kind == CALLEE || (to.kind == ANYWHERE && !known_only);
    if (to.function->visited == search->graph->searches)
        return false;
    if (++search->visits > MOST_VISITS)
        return !known_only;
    to.function->visited = search->graph->searches;
    bool leads_there = !known_only && !lists_all_jumps(to.function);
    for (guint i = 0; !leads_there && i < to.function->jumps->len; i++)
        leads_there = visit(search, jump_destination(search, to.function, i), known_only, path);
    if (leads_there && path)
        g_ptr_array_add(path, to.function);
    return leads_there;
}

static void start_search(struct search *search, struct graph_function *avoided)
{
    search->visits = 0;
    search->graph->searches++;
    if (avoided)
        avoided->visited = search->graph->searches;
}

static bool may_lead_to_callee(struct search *search, struct destination to,
                               struct graph_function *avoided)
{
    start_search(search, avoided);
    return visit(search, to, false, NULL);
}

/* The one jump that may lead to the callee, or NULL. */
static const struct found_place *
only_jump(struct search *search, const struct graph_function *function, struct destination *to)
{
    const struct found_place *only = NULL;
    if (!lists_all_jumps(function))
        return NULL;
    for (guint i = 0; i < function->jumps->len; i++) {
        struct destination next = jump_destination(search, function, i);
        if (!may_lead_to_callee(search, next, NULL))
            continue;
        if (only)
            return NULL;
        only = function->jumps->pdata[i];
        *to = next;
    }
    return only;
}

/* The dynamic linker binds a call before its target runs, and signals come between any two frames.
 */
static bool can_be_jumped_to(const struct search *search)
{
    const struct profile_module *module =
        PROFILE_AT(search->graph->profile, module, search->callee.answer->module);
    const char *name = outer_frame(search->callee)->function;
    if (module->kind != MODULE_FILE)
        return module->kind == MODULE_VDSO || module->kind == MODULE_ANONYMOUS;
    return !strstr(module->path, "/ld-linux") &&
           !(name && (g_str_equal(name, "__restore_rt") || g_str_has_prefix(name, ".plt")));
}

const struct found_place *call_graph_chain(struct call_graph *graph, struct found caller,
                                           struct found callee, bool is_hot, GArray *chain)
{
    struct search search = {graph, callee, .is_hot = is_hot};
    const struct found_place *via = caller.place;
    if ((!via->target.address && !via->target.name) || !can_be_jumped_to(&search))
        return NULL;
    struct destination first = destination_of(&search, caller.answer->module, via), next = first;
    if (first.kind != FUNCTION)
        return via;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    start_search(&search, NULL);
    bool has_known_path = visit(&search, first, true, path);
    start_search(&search, NULL);
    if (!has_known_path && !visit(&search, first, false, path))
        return NULL;
    for (guint i = path->len; i-- > 0;) {
        struct graph_function *function = path->pdata[i];
        if (may_lead_to_callee(&search, first, function))
            continue;
        struct chain_link link = {function->entry, next.function == function ? via : NULL};
        via = only_jump(&search, function, &next);
        link.at.place = via ?: link.at.place;
        g_array_append_val(chain, link);
    }
    return next.kind == FUNCTION ? NULL : via;
}
