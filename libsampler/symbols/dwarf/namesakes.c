#include "symbols/dwarf/namesakes.h"

#include "profile/compare.h"
#include "symbols/lookup/source_text.h"

/* The lines that one DIE's code was seen at. Each unit has its own DIE for a function. */
struct extent {
    struct function *function;
    const char *file;
    uint32_t first, last;
};

static void add_place(GHashTable *extents, const struct place *place)
{
    struct source_position at = place->position;
    for (const struct scope *scope = place->scope; scope; at = scope->call, scope = scope->caller) {
        struct function *function = (struct function *)scope->function;
        if (!function->name || function->linkage_name || function->file || !at.file || !at.line)
            continue;
        struct extent *extent = g_hash_table_lookup(extents, function);
        if (!extent) {
            extent =
                g_memdup2(&(struct extent){function, at.file, at.line, at.line}, sizeof *extent);
            g_hash_table_insert(extents, function, extent);
        } else if (g_str_equal(extent->file, at.file)) {
            extent->first = MIN(extent->first, at.line);
            extent->last = MAX(extent->last, at.line);
        }
    }
}

static int compare_names(const struct extent *a, const struct extent *b)
{
    return strcmp(a->file, b->file) ?: strcmp(a->function->name, b->function->name);
}

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = *(void *const *)left, *b = *(void *const *)right;
    return compare_names(a, b) ?: ASCENDING(a->first, b->first);
}

static void extend_to_rust_signature(struct extent *extent, struct source_text *text)
{
    const char *name = extent->function->name;
    g_autofree char *signature = g_strdup_printf("fn %.*s", (int)strcspn(name, "<"), name);
    for (uint32_t number = MIN(extent->first, source_text_line_count(text)); number; number--) {
        const char *found = strstr(source_text_line(text, number), signature);
        if (found && strchr("(<", found[strlen(signature)])) {
            extent->first = number;
            return;
        }
    }
}

/* The extents, in order, are of one name in one file. Those that overlap are one function. */
static void number_functions(struct extent **extents, size_t count)
{
    const char *file = extents[0]->file;
    if (count < 2 || g_str_has_suffix(file, ".c"))
        return;
    g_autoptr(SourceText) text = g_str_has_suffix(file, ".rs") ? source_text_read(file) : NULL;
    uint32_t first = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        if (text && extents[i]->function->name[0] != '{')
            extend_to_rust_signature(extents[i], text);
        if (extents[i]->first > last)
            first = extents[i]->first;
        last = MAX(last, extents[i]->last);
        extents[i]->function->line = first;
    }
}

void tell_namesakes_apart(struct lookup *lookup)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    FOR_EACH_PLACE(place, lookup->places)
        add_place(by_function, place);
    for (guint i = 0; i < lookup->further_places->len; i++)
        add_place(by_function, &g_array_index(lookup->further_places, struct place, i));
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_function);
    for (void *extent; g_hash_table_iter_next(&each, NULL, &extent);)
        g_ptr_array_add(sorted, extent);
    g_ptr_array_sort(sorted, compare_extents);
    struct extent **extents = (struct extent **)sorted->pdata;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        for (; end < sorted->len && compare_names(extents[first], extents[end]) == 0; end++)
            extents[end]->function->file = extents[end]->file;
        number_functions(extents + first, end - first);
    }
}
