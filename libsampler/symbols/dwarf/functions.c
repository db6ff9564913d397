#include "symbols/dwarf/functions.h"

#include "symbols/dwarf/files.h"
#include "symbols/lookup/demangle.h"
#include "symbols/lookup/source_text.h"

#include <string.h>

enum { MOST_HOPS = 16, DEEPEST_NESTING = 128 };

struct known_function {
    struct function function;
    const char *own_name; /* with no scope */
    bool is_mangled;      /* so its name is whole already */
};

/* What a function's DIEs say between them: its code refers to an abstract instance, and that to a
 * declaration. The nearest value counts. */
struct facts {
    const char *name, *linkage_name, *file;
    uint32_t line;
    bool is_artificial, is_defaulted;
    struct unit *unit; /* of the last of the DIEs, which stands in the function's true scope */
    uint64_t offset;
};

/* Guards the table of known functions, and their names. */
static GMutex descriptions;

static struct known_function *describe(Die die, unsigned language, unsigned depth);

static void add_facts(struct facts *facts, Die die)
{
    if (!facts->name)
        facts->name = die_string(die, DW_AT_name);
    if (!facts->linkage_name)
        facts->linkage_name = die_string(die, DW_AT_linkage_name);
    if (!facts->linkage_name && die.unit->version < 4)
        facts->linkage_name = die_string(die, DW_AT_MIPS_linkage_name);
    if (!facts->line)
        facts->line = die_number(die, DW_AT_decl_line);
    g_auto(Attribute) file = facts->file ? (Attribute){0} : die_attribute(die, DW_AT_decl_file);
    if (file.entry)
        facts->file = unit_file_path(die.unit, attribute_number(die.unit, file));
    facts->is_artificial |= die_number(die, DW_AT_artificial) != 0;
    facts->is_defaulted |= die_number(die, DW_AT_defaulted) != DW_DEFAULTED_no;
    facts->unit = die.unit;
    facts->offset = die_offset(die);
}

static void gather_facts(struct facts *facts, Die die, unsigned hops)
{
    add_facts(facts, die);
    g_auto(Die) next = die_reference(die, DW_AT_abstract_origin);
    if (!next.entry)
        next = die_reference(die, DW_AT_specification);
    if (next.entry && hops < MOST_HOPS)
        gather_facts(facts, next, hops + 1);
}

static const GArray *children_of(struct unit *unit, uint64_t offset)
{
    if (!unit->children)
        unit->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GArray *children = g_hash_table_lookup(unit->children, GSIZE_TO_POINTER(offset));
    if (children)
        return children;
    children = g_array_new(false, false, sizeof(uint64_t));
    g_hash_table_insert(unit->children, GSIZE_TO_POINTER(offset), children);
    g_auto(Die) parent = die_at(unit, offset);
    if (parent.entry)
        FOR_EACH_CHILD(child, parent)
            g_array_append_vals(children, &(uint64_t){die_offset(child)}, 1);
    return children;
}

/* DIEs do not point to their parents, so the way is found from the root down. No DIE is returned
 * for one at the top. */
static Die parent_of(struct unit *unit, uint64_t offset)
{
    uint64_t root = die_offset(unit->root), parent = root;
    for (;;) {
        const GArray *children = children_of(unit, parent);
        ssize_t index = last_offset_up_to(children, offset);
        if (index < 0 || g_array_index(children, uint64_t, index) == offset)
            return parent == root ? (Die){0} : die_at(unit, parent);
        parent = g_array_index(children, uint64_t, index);
    }
}

static bool is_class(Die die)
{
    unsigned tag = die.entry ? die_tag(die) : 0;
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_lambda_body(const char *name)
{
    return g_str_has_prefix(name, "operator()") || g_str_has_prefix(name, "_FUN") ||
           g_str_has_prefix(name, "__invoke");
}

/* Appends the scopes around a DIE, each followed by "::". `inner` is that DIE's own name. */
static void append_scopes(GString *text, struct unit *unit, uint64_t offset, const char *inner,
                          unsigned language, unsigned depth)
{
    g_auto(Die) scope = depth < DEEPEST_NESTING ? parent_of(unit, offset) : (Die){0};
    if (!scope.entry)
        return;
    unsigned tag = die_tag(scope);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
        const struct function *function = &describe(scope, language, depth + 1)->function;
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&descriptions);
        if (function->name)
            g_string_append_printf(text, "%s::", function->name);
        return;
    }
    struct facts facts = {0};
    gather_facts(&facts, scope, 0);
    const char *name = facts.name;
    if (tag == DW_TAG_namespace && !name)
        name = "(anonymous namespace)";
    else if (is_class(scope) && (!name || g_str_has_prefix(name, "<lambda")))
        name = is_lambda_body(inner) || strstr(inner, "<lambda") ? "{lambda}" : "{unnamed type}";
    append_scopes(text, facts.unit, facts.offset, name ? name : inner, language, depth + 1);
    if (name)
        g_string_append_printf(text, "%s::", name);
}

static bool has_scoped_names(unsigned language)
{
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go && language != DW_LANG_Mips_Assembler;
}

/* gcc gives no linkage name to what has internal linkage: static functions, lambdas, and templates
 * over those. The name of an OpenMP body already holds that of the function around it. */
static const char *scoped_name(const struct facts *facts, unsigned language, unsigned depth)
{
    if (!facts->name || !has_scoped_names(language) || strstr(facts->name, "._omp_"))
        return facts->name;
    GString *text = g_string_new(NULL);
    append_scopes(text, facts->unit, facts->offset, facts->name, language, depth);
    return g_string_free(g_string_append(text, facts->name), false);
}

static struct source_text *source_at(struct dwarf_reader *reader, const char *path)
{
    struct source_text *text;
    if (!g_hash_table_lookup_extended(reader->sources, path, NULL, (void **)&text))
        g_hash_table_insert(reader->sources, (char *)path, text = source_text_read(path));
    return text;
}

/* Only the source tells a derived method: it is declared where a trait is named, not a function. */
static bool is_rust_derive(const struct facts *facts, const char *whole_name)
{
    const char *trait_end = strstr(whole_name, " as ") ? g_strrstr(whole_name, ">::") : NULL;
    struct source_text *source =
        trait_end && facts->file ? source_at(facts->unit->reader, facts->file) : NULL;
    const char *line = source ? source_text_line(source, facts->line) : NULL;
    if (!line || strstr(line, "fn "))
        return false;
    const char *trait = trait_end;
    while (trait > whole_name && g_ascii_isalnum(trait[-1]))
        trait--;
    g_autofree char *trait_name = g_strndup(trait, trait_end - trait);
    return strstr(line, "derive(") || (*trait_name && strstr(line, trait_name));
}

/* Lambdas, OpenMP bodies and coroutines are artificial too, but hold what a person wrote. */
static bool is_special_member(const struct facts *facts)
{
    const char *name = facts->name;
    if (g_str_has_prefix(name, "operator"))
        return !is_lambda_body(name);
    /* The last two are what gcc calls them after link-time optimization. */
    if (*name == '~' || *name == '<' || g_str_has_prefix(name, "__ct") ||
        g_str_has_prefix(name, "__dt"))
        return true;
    g_auto(Die) parent = parent_of(facts->unit, facts->offset);
    const char *class = is_class(parent) ? die_string(parent, DW_AT_name) : NULL;
    size_t length = strcspn(name, "<");
    return class && strcspn(class, "<") == length && strncmp(class, name, length) == 0;
}

static bool is_generated(const struct facts *facts, const char *whole_name, unsigned language)
{
    if (!facts->name)
        return false;
    switch (language) {
    case DW_LANG_Rust:
        return g_str_has_prefix(facts->name, "drop_in_place<") ||
               g_str_has_prefix(facts->name, "drop_glue<") ||
               (facts->name[0] != '{' && is_rust_derive(facts, whole_name));
    case DW_LANG_Go:
        return false;
    default:
        break;
    }
    /* gfortran's helpers for derived types. */
    if (strstr(whole_name, "::__copy_") || strstr(whole_name, "::__final_"))
        return facts->linkage_name && strstr(facts->linkage_name, "_MOD___");
    return facts->is_defaulted || (facts->is_artificial && is_special_member(facts));
}

/* gcc gives a lambda's position to its closure type alone. */
static void place_lambda(struct facts *facts)
{
    if (facts->line || !facts->name || !is_lambda_body(facts->name))
        return;
    g_auto(Die) closure = parent_of(facts->unit, facts->offset);
    struct facts of_closure = {0};
    if (is_class(closure))
        gather_facts(&of_closure, closure, 0);
    facts->file = of_closure.file;
    facts->line = of_closure.line;
}

static bool is_ada(unsigned language)
{
    enum { ADA_2005 = 0x2e, ADA_2012 = 0x2f };
    return language == DW_LANG_Ada83 || language == DW_LANG_Ada95 || language == ADA_2005 ||
           language == ADA_2012;
}

static char *demangle_for_language(const char *name, unsigned language)
{
    return is_ada(language)           ? demangle_ada(name)
           : language == DW_LANG_Java ? demangle_java(name)
                                      : demangle(name);
}

static struct known_function *describe_anew(Die die, unsigned language, unsigned depth)
{
    struct facts facts = {0};
    gather_facts(&facts, die, 0);
    place_lambda(&facts);
    const char *linkage_name = facts.linkage_name ? facts.linkage_name : facts.name;
    const char *name = linkage_name ? demangle_for_language(linkage_name, language) : NULL;
    struct known_function *known = g_new(struct known_function, 1);
    known->own_name = facts.name;
    known->is_mangled = name != NULL;
    if (!name)
        name = facts.name ? scoped_name(&facts, language, depth) : linkage_name;
    known->function =
        (struct function){name, known->is_mangled ? linkage_name : facts.linkage_name, facts.file,
                          facts.line, name && is_generated(&facts, name, language)};
    return known;
}

/* Returns the first description that any thread gave for `key`. `known` may be NULL. */
static struct known_function *remember(void *key, struct known_function *known)
{
    static GHashTable *functions;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&descriptions);
    if (!functions)
        functions = g_hash_table_new(NULL, NULL);
    struct known_function *first = g_hash_table_lookup(functions, key);
    if (!first && known)
        g_hash_table_insert(functions, key, known);
    return first ? first : known;
}

/* All the copies of a function share one description, so that they share one name. */
static struct known_function *describe(Die die, unsigned language, unsigned depth)
{
    g_auto(Die) origin = die_reference(die, DW_AT_abstract_origin);
    Die shared = origin.entry ? origin : die;
    const struct unit *unit = shared.unit;
    void *key =
        (void *)(unit->sections->spans[SECTION_INFO].data + unit->start + die_offset(shared));
    struct known_function *known = remember(key, NULL);
    return known ? known : remember(key, describe_anew(shared, language, depth));
}

/* free for __libc_free, and __libc_start_main for __libc_start_main_impl. */
static bool is_public_name_of(const char *symbol, const char *own)
{
    if (own[0] != '_' || strchr(symbol, '.'))
        return g_str_equal(symbol, own);
    return symbol[0] != '_' || strstr(own, symbol);
}

/* The symbol has the whole name where DWARF has no linkage name, and the public one where DWARF has
 * a library's private name. But a linker may have merged two functions of the same code. */
static void learn_from_symbol(struct known_function *known, const char *symbol)
{
    g_autofree char *original = g_strndup(symbol, strcspn(symbol, "."));
    g_autofree char *demangled = demangle(original);
    g_autofree char *stem = g_strndup(known->own_name, strcspn(known->own_name, "<"));
    if (demangled && strstr(demangled, stem)) {
        known->function.name = g_steal_pointer(&demangled);
        known->function.linkage_name = g_steal_pointer(&original);
        known->is_mangled = true;
    } else if (is_public_name_of(symbol, known->own_name)) {
        known->function.name = known->function.linkage_name = symbol;
    }
}

/* Nothing checks the bytes of a string, but a name is text, or else the symbol's own. */
static bool is_garbled(const char *name, const char *symbol)
{
    if (symbol && !*name)
        return true;
    return !g_utf8_validate(name, -1, NULL) && !(symbol && strstr(symbol, name));
}

const struct function *function_of_die(Die die, struct unit *sampled, const char *symbol)
{
    struct known_function *known = describe(die, die_number(sampled->root, DW_AT_language), 0);
    sampled->reader->failed |= known->own_name && is_garbled(known->own_name, symbol);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&descriptions);
    if (symbol && known->own_name && !known->is_mangled)
        learn_from_symbol(known, symbol);
    return &known->function;
}
