#include "view/names/names.h"

#include "view/names/word_lists.h"

#include <string.h>

#define OPENMP_BODY "{omp}"

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$';
}

static bool skip(const char **at, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*at, prefix, length) != 0)
        return false;
    *at += length;
    return true;
}

static bool skip_any(const char **at, const char *const *prefixes)
{
    const char *start = *at;
    *at = after_any(start, prefixes);
    return *at != start;
}

/* Moves past "operator<<" and the like, whose signs are no brackets. */
static bool skip_operator(const char **at)
{
    static const char *const signs[] = {"<=>", "<<=",    ">>=",       "->*", "()", "[]", "<<", ">>",
                                        "<=",  ">=",     "==",        "!=",  "&&", "||", "++", "--",
                                        "->",  "+=",     "-=",        "*=",  "/=", "%=", "^=", "&=",
                                        "|=",  "<",      ">",         "+",   "-",  "*",  "/",  "%",
                                        "^",   " new[]", " delete[]", "&",   "|",  "~",  "!",  "=",
                                        ",",   "\"\" ",  NULL};
    const char *next = *at;
    if (*next != 'o' || !skip(&next, "operator") || !skip_any(&next, signs))
        return false;
    *at = next;
    return true;
}

const char *name_skip_group(const char *at)
{
    /* Within other brackets, < and > may be comparisons. */
    int angles = 0, others = 0;
    do {
        if (skip_operator(&at) || skip(&at, "->"))
            continue;
        char character = *at++;
        if (character == '(' || character == '[' || character == '{')
            others++;
        else if (character == ')' || character == ']' || character == '}')
            others--;
        else if (others == 0)
            angles += (character == '<') - (character == '>');
    } while (*at && (angles > 0 || others > 0));
    return at;
}

/* Moves past one suffix such as ".constprop.0". */
static bool skip_clone_suffix(const char **at)
{
    static const char *const kinds[] = {".cold", ".isra",     ".constprop",  ".part",
                                        ".llvm", ".lto_priv", ".localalias", ".specialized",
                                        ".abi0", ".__uniq",   ".argprom",    NULL};
    const char *next = *at;
    if (!skip_any(&next, kinds))
        return false;
    while (next[0] == '.' && g_ascii_isdigit(next[1]))
        next += 1 + strspn(next + 1, "0123456789");
    if (is_word_character(*next))
        return false;
    *at = next;
    return true;
}

static bool skip_rust_hash(const char **at)
{
    enum { HASH_DIGITS = 16 };
    const char *next = *at;
    if (!skip(&next, "::h") || strspn(next, "0123456789abcdef") != HASH_DIGITS ||
        is_word_character(next[HASH_DIGITS]))
        return false;
    *at = next + HASH_DIGITS;
    return true;
}

char *name_without_clone(const char *function)
{
    GString *out = g_string_sized_new(strlen(function));
    for (const char *at = function; *at;) {
        const char *next = at;
        if (*at == ' ' && at > function && skip(&next, " [clone ") &&
            !g_str_has_prefix(next, "._omp_") && !g_str_has_prefix(next, ".omp_"))
            at = name_skip_group(at + 1);
        else if (!(*at == '.' && at > function && skip_clone_suffix(&at)) &&
                 !(*at == ':' && skip_rust_hash(&at)))
            g_string_append_c(out, *at++);
    }
    return g_string_free(out, false);
}

struct shortening {
    const char *at;
    GString *out;
    GArray *details;
};

static bool ends_with(const GString *text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text->len >= length && strcmp(text->str + text->len - length, suffix) == 0;
}

static void drop_suffix(GString *text, const char *suffix)
{
    if (ends_with(text, suffix))
        g_string_truncate(text, text->len - strlen(suffix));
}

static void leave_out(struct shortening *name, const char *start, const char *end)
{
    if (!name->details)
        return;
    struct name_detail detail = {name->out->len, g_strndup(start, end - start)};
    g_array_append_val(name->details, detail);
}

static void start_again(struct shortening *name)
{
    g_string_truncate(name->out, 0);
    if (name->details)
        g_array_set_size(name->details, 0);
}

static void leave_out_group(struct shortening *name)
{
    const char *start = name->at;
    name->at = name_skip_group(start);
    leave_out(name, start, name->at);
}

static void read_parameters(struct shortening *name)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &", " noexcept", NULL};
    if (skip(&name->at, "(anonymous namespace)::"))
        return;
    const char *start = name->at;
    name->at = name_skip_group(start);
    if (ends_with(name->out, ".")) { /* Go's receiver */
        g_string_append_len(name->out, start, name->at - start);
        return;
    }
    while (skip_any(&name->at, qualifiers))
        continue;
    leave_out(name, start, name->at);
}

/* Where `word` stands outside any brackets, or NULL. */
static const char *find_outside_groups(const char *at, const char *end, const char *word)
{
    while (at < end && !g_str_has_prefix(at, word))
        at = strchr("<([{", *at) ? name_skip_group(at) : at + 1;
    return at < end ? at : NULL;
}

/* Rust's <Type as Trait>, <Type> and module::<impl Trait for Type> read as the type. */
static void read_rust_type(struct shortening *name)
{
    const char *group = name->at, *start = group + 1, *end = name_skip_group(group);
    name->at = end;
    bool is_impl = skip(&start, "impl ");
    const char *word = find_outside_groups(start, end, is_impl ? " for " : " as ");
    if (word && is_impl)
        start = word + strlen(" for ");
    const char *type_end = word && !is_impl ? word : MAX(start, end - 1);
    while (skip(&start, "&") || skip(&start, "mut ") || skip(&start, "dyn "))
        continue;
    if (word || is_impl)
        start_again(name);
    if (*start == '[') {
        start_again(name);
        g_string_append(name->out, "slice");
        start = type_end;
    }
    for (const char *at = start; at < type_end;) {
        if (strchr("<([", *at) && at > start)
            at = name_skip_group(at);
        else if ((word || is_impl) && is_word_character(*start) && skip(&at, "::"))
            start_again(name);
        else
            g_string_append_c(name->out, *at++);
    }
    leave_out(name, group, end);
}

/* A nameless function, whose number ends its text or stands before its closing bracket. */
static void read_nameless(struct shortening *name, const char *label, const char *end)
{
    g_string_append(name->out, label);
    const char *number_end = end - !g_ascii_isdigit(end[-1]), *number = number_end;
    while (number > name->at && g_ascii_isdigit(number[-1]))
        number--;
    if (name->details && number < number_end) {
        g_autofree char *text = g_strdup_printf("#%.*s", (int)(number_end - number), number);
        leave_out(name, text, text + strlen(text));
    }
    name->at = end;
    skip(&name->at, "::operator()");
}

static void read_angles(struct shortening *name)
{
    if (g_str_has_prefix(name->at, "<lambda")) {
        read_nameless(name, "{lambda}", name_skip_group(name->at));
    } else if (name->out->len == 0 || g_str_has_prefix(name->at, "<impl ")) {
        read_rust_type(name);
    } else {
        drop_suffix(name->out, "::");
        leave_out_group(name);
    }
}

static void read_braces(struct shortening *name)
{
    const char *start = name->at, *end = name_skip_group(start);
    if (g_str_has_prefix(start, "{lambda")) {
        read_nameless(name, "{lambda}", end);
    } else if (g_str_has_prefix(start, "{{closure") || g_str_has_prefix(start, "{closure")) {
        read_nameless(name, "{closure}", end);
    } else if (g_str_has_prefix(start, "{impl#") || g_str_has_prefix(start, "{{vtable") ||
               g_str_has_prefix(start, "{shim")) {
        drop_suffix(name->out, "::");
        leave_out_group(name);
    } else {
        g_string_append_len(name->out, start, end - start);
        name->at = end;
    }
}

/* "operator new" and conversions, up to their parameters. */
static void read_worded_operator(struct shortening *name)
{
    while (*name->at && *name->at != '(') {
        if (*name->at == '<' || *name->at == '[')
            leave_out_group(name);
        else
            g_string_append_c(name->out, *name->at++);
    }
}

static void read_word(struct shortening *name)
{
    static const char *const inline_namespaces[] = {"__cxx11::", "__1::", "_V2::", NULL};
    const char *start = name->at;
    if (skip_any(&name->at, inline_namespaces))
        return;
    if (skip_operator(&name->at)) {
        g_string_append_len(name->out, start, name->at - start);
        name->at += g_str_has_prefix(name->at, " <");
    } else if (g_str_has_prefix(start, "operator ")) {
        read_worded_operator(name);
    } else if (g_str_has_prefix(start, "$_") && g_ascii_isdigit(start[2])) { /* clang's lambdas */
        read_nameless(name, "{lambda}", start + 2 + strspn(start + 2, "0123456789"));
    } else {
        while (is_word_character(*name->at))
            name->at++;
        g_string_append_len(name->out, start, name->at - start);
    }
}

/* f._omp_fn.1 from gcc; f.omp_outlined or .omp_outlined..1 from clang. */
static bool read_openmp_body(struct shortening *name)
{
    const char *at = name->at;
    skip(&at, " [clone ");
    if (!skip(&at, "._omp_") && !skip(&at, ".omp_"))
        return false;
    g_string_append(name->out, name->out->len ? "::" OPENMP_BODY : OPENMP_BODY);
    read_nameless(name, "", at + strlen(at));
    return true;
}

static void read_name(struct shortening *name)
{
    while (*name->at) {
        char character = *name->at;
        if (is_word_character(character)) {
            read_word(name);
        } else if (character == '(') {
            read_parameters(name);
        } else if (character == '<') {
            read_angles(name);
        } else if (character == '{') {
            read_braces(name);
        } else if (character == '[') {
            leave_out_group(name);
        } else if (read_openmp_body(name)) {
            continue;
        } else if (g_str_has_prefix(name->at, "/0x")) { /* where Java keeps a lambda's class */
            const char *start = name->at;
            name->at += strcspn(start, ".");
            leave_out(name, start, name->at);
        } else if (character == ' ' || character == '/') { /* a return type, or Go's import path */
            name->at++;
            start_again(name);
        } else {
            g_string_append_c(name->out, *name->at++);
        }
    }
}

/* gfortran's __module_MOD_name. */
static char *fortran_name(const char *symbol)
{
    const char *mark = strstr(symbol, "_MOD_");
    if (!mark || !skip(&symbol, "__") || mark <= symbol)
        return NULL;
    return g_strdup_printf("%.*s::%s", (int)(mark - symbol), symbol, mark + strlen("_MOD_"));
}

static void clear_detail(void *detail)
{
    g_free(((struct name_detail *)detail)->text);
}

char *name_take_apart(const char *function, GArray **details)
{
    g_autofree char *whole = name_without_clone(function);
    g_autofree char *fortran = fortran_name(whole);
    struct shortening name = {fortran ? fortran : whole, g_string_new(NULL), NULL};
    if (details) {
        *details = name.details = g_array_new(false, false, sizeof(struct name_detail));
        g_array_set_clear_func(name.details, clear_detail);
    }
    /* Text with spaces but no signature is a description, such as "TLS init function for x". */
    if (!strchr(name.at, ' ') || strpbrk(name.at, "(<["))
        read_name(&name);
    if (name.out->len == 0) {
        start_again(&name);
        g_string_assign(name.out, whole);
    }
    return g_string_free(name.out, false);
}

char *name_shorten(const char *function)
{
    return name_take_apart(function, NULL);
}

bool name_is_nameless(const char *name)
{
    return g_str_has_suffix(name, "{lambda}") || g_str_has_suffix(name, "{closure}") ||
           g_str_has_suffix(name, OPENMP_BODY);
}
