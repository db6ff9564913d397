#include "view/names/libc_names.h"

#include "view/names/names.h"
#include "view/names/word_lists.h"

#include <string.h>

/* Cuts off the processor that a variant is tuned for, and its other internal suffixes. */
static void drop_variant(char *name)
{
    static const char *const suffixes[] = {
        "_sse",      "_ssse3", "_avx",   "_evex",  "_erms",   "_fma",    "_generic",
        "_asimd",    "_simd",  "_sve",   "_a64fx", "_finite", "_compat", "_internal",
        "_nocancel", "_chk",   "_ifunc", "@",      NULL};
    for (char *at = name + 1; *at; at++) {
        if (starts_with_any(at, suffixes)) {
            *at = '\0';
            return;
        }
    }
}

static const char *public_alias(const char *name)
{
    /* memcpy and memmove are one routine, and qsort leaves no frame above qsort_r. */
    static const char *const aliases[][2] = {
        {"memmove", "memcpy"},
        {"cfree", "free"},
        {"qsort_r", "qsort"},
        {"__libc_start_main_impl", "__libc_start_main"},
        {"exp1", "exp"},
        {"lseek64", "lseek"},
        {"open64", "open"},
        {"mmap64", "mmap"},
        {"pread64", "pread"},
        {"pwrite64", "pwrite"},
        {"pthread_cond_timedwait64", "pthread_cond_timedwait"},
        {"pthread_cond_clockwait64", "pthread_cond_clockwait"},
        {"pthread_mutex_unlock_usercnt", "pthread_mutex_unlock"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (strcmp(name, aliases[i][0]) == 0)
            return aliases[i][1];
    return name;
}

char *name_in_libc(const char *function)
{
    static const char *const hidden[] = {"__GI_", NULL};
    static const char *const kept[] = {"__libc_start_", "__cxa_",   "__tls_",
                                       "__errno_",      "__ctype_", NULL};
    static const char *const prefixes[] = {"__libc_", "__ieee754_", "__isoc99_", "__isoc23_",
                                           "__new_",  "_IO_new_",   "__vdso_",   "____",
                                           "___",     "__",         NULL};
    static const char *const stdio[] = {"_IO_fread",  "_IO_fwrite", "_IO_fget", "_IO_fput",
                                        "_IO_fflush", "_IO_put",    "_IO_get",  NULL};
    g_autofree char *whole = name_shorten(function);
    const char *name = after_any(whole, hidden);
    if (starts_with_any(name, kept))
        return g_strdup(public_alias(name));
    if (g_str_has_prefix(name, "_ZGV") && strchr(name + 1, '_')) /* a vector variant, in libmvec */
        name = strchr(name + 1, '_') + 1;
    name = starts_with_any(name, stdio) ? name + strlen("_IO_") : after_any(name, prefixes);
    if (!*name)
        return g_steal_pointer(&whole);
    g_autofree char *plain = g_strdup(name);
    drop_variant(plain);
    return g_strdup(public_alias(plain));
}

bool libc_name_explains(const char *name)
{
    static const char *const names[] = {
        "malloc", "calloc", "realloc", "free",   "memcpy",  "mempcpy", "memset", "memcmp",
        "memchr", "strlen", "strcmp",  "strchr", "read",    "write",   "open",   "close",
        "mmap",   "munmap", "mremap",  "brk",    "madvise", NULL};
    return g_strv_contains(names, name);
}
