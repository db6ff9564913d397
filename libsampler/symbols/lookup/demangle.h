/* Decodes the linkage names of C++, Rust (both manglings) and Fortran (gfortran and flang). */
#pragma once

/* The name as its language writes it, to be freed; NULL if `linkage_name` is not mangled. */
char *demangle(const char *linkage_name);

/* The same for a name from a symbol table, which may be a stub's: "_Z1fv@plt" gives "f()@plt". */
char *demangle_symbol(const char *symbol);
