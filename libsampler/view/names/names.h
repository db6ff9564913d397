/* Function names as people say them. The caller frees each result. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The whole name less the suffix of a compiler's clone and Rust's hash: equal for one function. */
char *name_without_clone(const char *function);

/* Without return type, parameters, template arguments, ABI tags, hashes and clone suffixes. */
char *name_shorten(const char *function);

/* Whether a short name is that of a lambda, a closure or an OpenMP body. */
bool name_is_nameless(const char *name);

/* Something that shortening left out, with its brackets: "<int>", "(char const*)" or "#2". */
struct name_detail {
    size_t position; /* in the short name */
    char *text;
};

/* name_shorten, which also lists what it left out. Release `details` with g_array_unref. */
char *name_take_apart(const char *function, GArray **details);

/* The end of the bracketed group that starts at `at`, or of the text if it is never closed. */
const char *name_skip_group(const char *at);
