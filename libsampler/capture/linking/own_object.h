/* The library that this is linked into, its place among the loaded objects, and how it withdraws
 * wrappers. Like elf_object.h, this calls nothing of libc's. */
#pragma once

#include "capture/linking/elf_object.h"

struct own_object {
    /* The loader's list is in the order of its search, at least as far as libc. */
    const struct link_map *first_map, *map;
    struct elf_object elf;
};
extern struct own_object own_object __attribute__((visibility("hidden")));

/* Fills that in. If this fails, nothing else here may be called. */
bool own_object_find(void);

/* The first definition from `map` on, or NULL. */
void *address_from(const struct link_map *map, const char *name, const char *version);

/* These take one of our own symbols, or NULL. */
void mark_for_withdrawal(const Elf64_Sym *own);
bool is_marked_for_withdrawal(const Elf64_Sym *own);

/* Corrects what the loader has bound so far, and hides those wrappers from its later searches. */
void withdraw_marked(void);
