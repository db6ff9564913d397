/* Finds a module's functions by name. */
#pragma once

#include "symbols/elf/symbol_table.h"

/* Indexes nothing until it is first asked. */
struct symbol_index {
    GArray *symbols;
    const struct elf_file *file; /* which says what the module imports */
    GHashTable *by_name, *imports;
};

/* The symbol that the name means in the module's own code. NULL if it is imported, or if several
 * static functions have it. */
const struct symbol *symbol_index_find(struct symbol_index *index, const char *name,
                                       bool is_external);

/* The symbol that the name means to other modules, or NULL. */
const struct symbol *symbol_index_find_exported(struct symbol_index *index, const char *name);
