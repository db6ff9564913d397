/* The symbols and relocations of an ELF object that is in memory. This calls nothing, so it works
 * before our own imports are bound, under any libc, and in a signal handler. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_object {
    uintptr_t bias;
    const Elf64_Dyn *dynamic;
    Elf64_Sym *symbols;
    const char *strings;
    const uint32_t *gnu_hash, *sysv_hash;
    const Elf64_Half *symbol_versions;
    const Elf64_Verdef *versions;
};

struct elf_object elf_object_at(uintptr_t bias, const Elf64_Dyn *dynamic);

static inline struct elf_object elf_object_of(const struct link_map *map)
{
    return elf_object_at(map->l_addr, map->l_ld);
}

/* Whether it has a DT_SONAME or DT_NEEDED entry, as `tag` says, with that name. */
bool elf_names(const struct elf_object *object, Elf64_Sxword tag, const char *name);

bool elf_imports(const struct elf_object *object, const char *name);

/* Its definition in that version or in none; with a null `version`, the default one. Or NULL. */
Elf64_Sym *elf_find(const struct elf_object *object, const char *name, const char *version);

/* What a definition stands for. NULL gives NULL. */
void *elf_address(const struct elf_object *object, const Elf64_Sym *symbol);

bool elf_is_function(const Elf64_Sym *symbol);
uint32_t elf_symbol_count(const struct elf_object *object);

struct elf_relocation {
    uint32_t type;
    uintptr_t *place;
    const Elf64_Sym *symbol;
    const char *name;
    int64_t addend;
};

typedef void elf_relocation_visitor(const struct elf_relocation *relocation, const void *context);
void elf_for_each_relocation(const struct elf_object *object, elf_relocation_visitor *visit,
                             const void *context);

static inline bool name_starts_with(const char *name, const char *start)
{
    while (*start && *name == *start)
        name++, start++;
    return !*start;
}

static inline bool names_are_equal(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}
