#include "symbols/lookup/demangle.h"

#include <demangle.h>
#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* The C++ demangler takes stack in proportion to its input, and back-references let a short name
 * stand for gigabytes. Longer names stay mangled. */
enum { LONGEST_MANGLED_NAME = 16 << 10, LONGEST_DEMANGLED_NAME = 64 << 10 };

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *output);

struct output {
    GString *text;
    jmp_buf too_long;
};

static void append(const char *piece, size_t length, void *data)
{
    struct output *output = data;
    if (output->text->len + length > LONGEST_DEMANGLED_NAME)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, piece, length);
}

static bool demangle_into(GString *text, demangler *decode, const char *name, int options)
{
    struct output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.too_long))
        return false;
    return decode(name, options, append, &output);
}

/* Older Rust names are also valid as C++, so Rust goes first. */
static char *demangle_rust_or_cpp(const char *name)
{
    GString *text = g_string_new(NULL);
    const char *clone = strstr(name, ".llvm.");
    g_autofree char *without_clone = clone ? g_strndup(name, clone - name) : NULL;
    bool decoded = demangle_into(text, rust_demangle_callback, clone ? without_clone : name, 0) ||
                   demangle_into(text, cplus_demangle_v3_callback, name,
                                 DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
    return g_string_free(text, !decoded);
}

/* __module_MOD_procedure. Fortran names are in lower case, which sets them apart from C's. */
static char *demangle_gfortran(const char *name)
{
    const char *module = name + strlen("__");
    size_t length = strspn(module, "abcdefghijklmnopqrstuvwxyz0123456789_.$");
    if (length < 2 || !g_str_has_prefix(module + length - 1, "_MOD_"))
        return NULL;
    return g_strdup_printf("%.*s::%s", (int)length - 1, module, module + length + strlen("MOD_"));
}

/* _QMmodulePprocedure: a capital starts each scope. */
static char *demangle_flang(const char *name)
{
    const char *scopes = name + strlen("_Q");
    if (!*scopes || !strchr("MFP", *scopes))
        return NULL;
    GString *text = g_string_new(NULL);
    for (const char *at = scopes; *at; at++)
        if (!g_ascii_isupper(*at))
            g_string_append_c(text, *at);
        else if (text->len)
            g_string_append(text, "::");
    return g_string_free(text, text->len == 0);
}

char *demangle(const char *linkage_name)
{
    if (linkage_name[0] != '_' || strlen(linkage_name) > LONGEST_MANGLED_NAME)
        return NULL;
    switch (linkage_name[1]) {
    case 'Z':
    case 'R':
        return demangle_rust_or_cpp(linkage_name);
    case '_':
        return demangle_gfortran(linkage_name);
    case 'D':
        return dlang_demangle(linkage_name, DMGL_DLANG);
    case 'Q':
        return demangle_flang(linkage_name);
    default:
        return NULL;
    }
}

char *demangle_symbol(const char *symbol)
{
    if (!g_str_has_suffix(symbol, "@plt"))
        return demangle(symbol);
    g_autofree char *target = g_strndup(symbol, strlen(symbol) - strlen("@plt"));
    g_autofree char *name = demangle(target);
    return name ? g_strconcat(name, "@plt", NULL) : NULL;
}

char *demangle_ada(const char *linkage_name)
{
    if (!strstr(linkage_name, "__") && !g_str_has_prefix(linkage_name, "_ada_"))
        return NULL;
    /* What it cannot decode comes back in angle brackets. */
    g_autofree char *name = ada_demangle(linkage_name, DMGL_GNAT);
    return name && *name != '<' ? g_steal_pointer(&name) : NULL;
}

char *demangle_java(const char *linkage_name)
{
    GString *text = g_string_new(NULL);
    bool decoded = strlen(linkage_name) <= LONGEST_MANGLED_NAME &&
                   demangle_into(text, cplus_demangle_v3_callback, linkage_name,
                                 DMGL_JAVA | DMGL_PARAMS | DMGL_RET_DROP);
    return g_string_free(text, !decoded);
}

bool is_whole_name_of(const char *whole, const char *name)
{
    for (const char *at = whole; *name && (at = strstr(at, name)); at++)
        if ((at == whole || strchr(": ", at[-1])) && strchr("(<[", at[strlen(name)]))
            return true;
    return false;
}
