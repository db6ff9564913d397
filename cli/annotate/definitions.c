#include "cli/annotate/definitions.h"

#include "view/names/names.h"
#include "view/numbering.h"

static struct definition definition_of(const struct view *view, uint32_t index, GStringChunk *names)
{
    const struct view_frame *frame = VIEW_AT(view, frame, index);
    struct definition definition = {.frame = index, .name = frame->name, .file = frame->file};
    const struct profile_frame *origin = view_symbol_of(view, frame);
    if (!frame->named || !origin)
        return definition;
    g_autofree char *name = name_shorten(frame->full_name);
    definition.name = g_string_chunk_insert_const(names, name);
    if (origin->function_file) {
        definition.file = origin->function_file;
        definition.line = origin->function_line;
    }
    return definition;
}

static void define_functions(struct definitions *definitions, const struct view *view,
                             const struct cost *costs)
{
    g_auto(numbering) numbers = {0};
    g_autofree uint32_t *of_function = index_array_new(view->function_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        uint32_t function = VIEW_AT(view, frame, i)->function;
        if (!costs[i].total.samples)
            continue;
        if (of_function[function] == NO_INDEX) {
            struct definition found = definition_of(view, i, definitions->names);
            struct key key = found.line ? (struct key){found.name, found.file, found.line}
                                        : (struct key){.number = function};
            of_function[function] = number_of(&numbers, key);
            if (of_function[function] == definitions->all->len)
                g_array_append_val(definitions->all, found);
        }
        definitions->of_frame[i] = of_function[function];
    }
}

static const char *nested_part(const char *name)
{
    const char *part = strstr(name, "::{");
    return part && g_str_has_suffix(part, "}") ? part + strlen("::") : NULL;
}

/* For each name that is not nested, the definitions that have it. */
static GHashTable *index_names(const struct definitions *definitions)
{
    GHashTable *by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t i = 0; i < definitions->all->len; i++) {
        struct definition *definition = DEFINITION_AT(definitions, i);
        if (!definition->line || nested_part(definition->name))
            continue;
        if (!g_hash_table_contains(by_name, definition->name))
            g_hash_table_insert(by_name, (char *)definition->name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_name, definition->name), definition);
    }
    return by_name;
}

/* Of the overloads, it is the last to start before the nested function's line. */
static struct definition *enclosing(GHashTable *by_name, const struct definition *nested,
                                    const struct view_frame *frame)
{
    const char *part = nested_part(nested->name);
    if (!part)
        return NULL;
    g_autofree char *name = g_strndup(nested->name, part - strlen("::") - nested->name);
    const GPtrArray *overloads = g_hash_table_lookup(by_name, name);
    struct definition *best = NULL;
    for (uint32_t i = 0; overloads && i < overloads->len; i++) {
        struct definition *overload = overloads->pdata[i];
        if (overload->file == nested->file &&
            overload->line <= (nested->line ? nested->line : frame->line) &&
            (!best || overload->line > best->line))
            best = overload;
    }
    return best;
}

static void take_in_nested(struct definitions *definitions, const struct view *view)
{
    g_autoptr(GHashTable) by_name = index_names(definitions);
    g_autofree uint32_t *host_of = index_array_new(definitions->all->len);
    for (uint32_t i = 0; i < definitions->all->len; i++) {
        const struct definition *nested = DEFINITION_AT(definitions, i);
        struct definition *host = enclosing(by_name, nested, VIEW_AT(view, frame, nested->frame));
        host_of[i] = host ? host - DEFINITION_AT(definitions, 0) : i;
        if (host)
            host->nested = strrchr(nested->name, '{');
    }
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        if (definitions->of_frame[i] != NO_INDEX)
            definitions->of_frame[i] = host_of[definitions->of_frame[i]];
}

struct definitions definitions_of(const struct view *view, const struct cost *costs)
{
    struct definitions definitions = {
        .all = g_array_new(false, false, sizeof(struct definition)),
        .of_frame = index_array_new(VIEW_COUNT(view, frame)),
        .names = g_string_chunk_new(4096),
    };
    define_functions(&definitions, view, costs);
    take_in_nested(&definitions, view);
    return definitions;
}

void definitions_clear(struct definitions *definitions)
{
    g_array_unref(definitions->all);
    g_free(definitions->of_frame);
    g_string_chunk_free(definitions->names);
}
