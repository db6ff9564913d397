/* A hash table that grows, in memory that a fork child finds blank. Not thread-safe. */
#pragma once

#include "capture/heap/link.h"

struct table_entry {
    uint64_t key; /* never 0 */
    struct heap_share value;
};

/* All zero is an empty one. */
struct table {
    struct table_entry *entries;
    size_t count, capacity;
    uintptr_t *filter; /* if not NULL, where it keeps a filter of its keys, as in heap_link */
};

/* Zeros that a fork child gets anew; or NULL. */
void *map_private_zeros(size_t size);

/* NULL if there is none. Entries move when any is added or removed. */
struct table_entry *table_find(const struct table *table, uint64_t key);

/* The entry with that key, which has a zero value if it is new; or NULL, for lack of memory. */
struct table_entry *table_add(struct table *table, uint64_t key);

void table_remove(struct table *table, struct table_entry *entry);
