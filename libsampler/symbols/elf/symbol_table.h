/* The names of code in ELF symbol tables. A table is a GArray of struct symbol, in no order. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

struct symbol {
    uint64_t address, size;
    const char *name; /* may end in "@VERSION" */
    bool is_local, is_weak;
    bool is_outdated; /* kept only for programs linked against an older version */
    bool is_resolver; /* of a GNU indirect function */
    bool is_typed;    /* declared a function, rather than a bare label */
};

GArray *symbol_table_create(void);

/* Adds the file's .symtab and .dynsym. */
void symbol_table_add(GArray *symbols, const struct elf_file *file);

/* Of two names for the same code, whether a programmer would sooner know the first. */
bool symbol_is_better_known(const struct symbol *symbol, const struct symbol *other);

/* The name without its version. */
const char *symbol_plain_name(const struct symbol *symbol);

/* Names each place by the innermost symbol that covers it. */
void name_by_sized_symbols(struct places places, const GArray *symbols);

/* Names what is still unnamed by a symbol with no size, as assemblers leave them: the one
 * nearest before it in its function or, where no function is known, in its section of a full
 * symbol table. */
void name_by_labels(struct places places, const struct elf_file *file, const GArray *symbols);
