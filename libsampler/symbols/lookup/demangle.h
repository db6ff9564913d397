/* Decodes the linkage names of C++, Rust (both manglings), D, Ada, GCJ's Java, and Fortran
 * (gfortran and flang). */
#pragma once

#include <stdbool.h>

/* The name as its language writes it, to be freed; NULL if `linkage_name` is not mangled. */
char *demangle(const char *linkage_name);

/* The same for a name from a symbol table, which may be a stub's: "_Z1fv@plt" gives "f()@plt". */
char *demangle_symbol(const char *symbol);

/* These two look like C's and C++'s, so the language must be known. */
char *demangle_ada(const char *linkage_name);
char *demangle_java(const char *linkage_name);

/* Whether `whole` is `name`, or that with scopes or parameters added. */
bool is_whole_name_of(const char *whole, const char *name);
