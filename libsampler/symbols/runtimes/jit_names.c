#include "symbols/runtimes/jit_names.h"

#include <string.h>

/* "py::Class.method:/path/file.py" */
static void read_python_name(struct function *function, GStringChunk *strings)
{
    const char *name = function->name, *colon = strchr(name + strlen("py::"), ':');
    if (!colon || !colon[1])
        return;
    function->name = g_string_chunk_insert_len(strings, name, colon - name);
    function->file = colon + 1;
}

/* Takes ":NUMBER" off the end of the text. */
static uint32_t take_number(const char *text, const char **end)
{
    const char *digits = *end;
    while (digits > text && g_ascii_isdigit(digits[-1]))
        digits--;
    if (digits == *end || digits == text || digits[-1] != ':')
        return 0;
    *end = digits - 1;
    return g_ascii_strtoull(digits, NULL, 10);
}

/* "*name /path/file.js:LINE:COLUMN", where the name may be empty and both may hold blanks. */
static void read_v8_name(struct function *function, const char *name, GStringChunk *strings)
{
    name += strspn(name, "~^+*'");
    const char *end = name + strlen(name), *url = strstr(name, " file:///");
    uint32_t last = take_number(name, &end), line = take_number(name, &end) ?: last;
    const char *blank = url ?: strstr(name, " /") ?: strrchr(name, ' ');
    const char *file = blank ? blank + (url ? strlen(" file://") : 1) : end;
    if (!line || file >= end)
        return;
    function->name =
        blank == name ? "(anonymous)" : g_string_chunk_insert_len(strings, name, blank - name);
    function->file = g_string_chunk_insert_len(strings, file, end - file);
    function->line = line;
}

struct function function_of_jit_name(const char *name, GStringChunk *strings)
{
    static const char *const v8_kinds[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    struct function function = {.name = name, .linkage_name = name};
    if (g_str_has_prefix(name, "py::"))
        read_python_name(&function, strings);
    for (size_t i = 0; i < G_N_ELEMENTS(v8_kinds); i++)
        if (g_str_has_prefix(name, v8_kinds[i]))
            read_v8_name(&function, name + strlen(v8_kinds[i]), strings);
    return function;
}
