#include "symbols/elf/shared_bodies.h"

#include "symbols/lookup/demangle.h"

static bool is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* In C, a second name for one function is weak, versioned or starts with an underscore. */
static bool may_be_own_function(const struct symbol *symbol, bool is_system)
{
    if (!is_mangled(symbol->name) && (is_system || symbol->is_weak || symbol->name[0] == '_'))
        return false;
    return symbol->is_typed && !symbol->is_resolver && !symbol->is_outdated &&
           !strchr(symbol->name, '@');
}

/* Clones, and the variants of a constructor, have one name. */
static char *name_of_function(const char *symbol)
{
    static const char *const clones[] = {".cold",       ".constprop", ".isra", ".llvm.",
                                         ".localalias", ".lto_priv",  ".part."};
    char *name = g_strdup(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(clones); i++) {
        char *suffix = strstr(name, clones[i]);
        if (suffix)
            *suffix = '\0';
    }
    return demangle(name) ?: name;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* NULL unless the symbols stand for several functions. */
static GPtrArray *distinct_functions(const GPtrArray *symbols)
{
    if (symbols->len < 2)
        return NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < symbols->len; i++) {
        char *name = name_of_function(symbols->pdata[i]);
        if (g_hash_table_add(seen, name))
            g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, compare_names);
    return names->len > 1 ? g_steal_pointer(&names) : NULL;
}

bool find_shared_bodies(struct places places, const GArray *symbols, bool is_system)
{
    /* For each function, at its first place. */
    g_autofree GPtrArray **names = g_new0(GPtrArray *, places.end - places.begin + 1);
    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (!may_be_own_function(symbol, is_system))
            continue;
        struct places covered =
            places_between(places, symbol->address, symbol->address + symbol->size);
        if (covered.begin == covered.end || covered.begin->function_address != symbol->address ||
            covered.begin->function_size != symbol->size)
            continue;
        GPtrArray **list = &names[covered.begin - places.begin];
        g_ptr_array_add(*list ?: (*list = g_ptr_array_new()), (char *)symbol->name);
    }
    bool any = false;
    FOR_EACH_PLACE(place, places) {
        g_autoptr(GPtrArray) list = names[place - places.begin];
        if (list)
            place->sharers = distinct_functions(list);
        else if (place != places.begin && place->function_address == place[-1].function_address)
            place->sharers = place[-1].sharers;
        any |= place->sharers != NULL;
    }
    return any;
}
