/* Linear probing from the top bits of the hash. A word of the filter covers the keys whose probes
 * start at one of two neighbouring entries, so it can be worked out anew when one of them goes. */
#include "capture/heap/table.h"

#include "capture/handler/kernel.h"

#include <sys/mman.h>

enum { FIRST_CAPACITY = 1024, ENTRIES_PER_WORD = 2 };

void *map_private_zeros(size_t size)
{
    long start =
        KERNEL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start < 0)
        return NULL;
    if (KERNEL(SYS_madvise, start, size, MADV_WIPEONFORK) == 0)
        return (void *)start;
    KERNEL(SYS_munmap, start, size);
    return NULL;
}

static size_t home_of(const struct table *table, uint64_t key)
{
    return heap_hash(key) >> (__builtin_clzl(table->capacity) + 1);
}

static size_t after(const struct table *table, size_t index)
{
    return (index + 1) & (table->capacity - 1);
}

static struct table_entry *place_for(const struct table *table, uint64_t key)
{
    size_t index = home_of(table, key);
    while (table->entries[index].key && table->entries[index].key != key)
        index = after(table, index);
    return &table->entries[index];
}

static void add_to_filter(uintptr_t filter, uint64_t key)
{
    uint64_t hash = heap_hash(key), *word = heap_filter_word(filter, hash);
    __atomic_store_n(word, *word | heap_filter_bits(hash), __ATOMIC_RELAXED);
}

/* In whole pages, so that the filter after them stays mapped when they go. */
static size_t size_of_entries(const struct table *table)
{
    return whole_pages(table->capacity * sizeof *table->entries);
}

static bool grow(struct table *table)
{
    struct table larger = *table;
    larger.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    size_t size = size_of_entries(&larger);
    size_t words = table->filter ? larger.capacity / ENTRIES_PER_WORD : 0;
    char *memory = map_private_zeros(size + words * sizeof(uint64_t));
    if (!memory)
        return false;
    larger.entries = (struct table_entry *)memory;
    uintptr_t filter = words ? (uintptr_t)(memory + size) | (__builtin_clzl(words) + 1) : 0;
    for (size_t i = 0; i < table->capacity; i++) {
        uint64_t key = table->entries[i].key;
        if (key)
            *place_for(&larger, key) = table->entries[i];
        if (key && filter)
            add_to_filter(filter, key);
    }
    if (filter)
        __atomic_store_n(table->filter, filter, __ATOMIC_RELEASE);
    if (table->entries)
        KERNEL(SYS_munmap, table->entries, size_of_entries(table));
    *table = larger;
    return true;
}

struct table_entry *table_find(const struct table *table, uint64_t key)
{
    struct table_entry *entry = table->count ? place_for(table, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

struct table_entry *table_add(struct table *table, uint64_t key)
{
    if (table->count >= table->capacity / 2 && !grow(table))
        return NULL;
    struct table_entry *entry = place_for(table, key);
    if (entry->key)
        return entry;
    *entry = (struct table_entry){.key = key};
    table->count++;
    if (table->filter)
        add_to_filter(*table->filter, key);
    return entry;
}

static void renew_filter_word(const struct table *table, uint64_t removed)
{
    size_t word = home_of(table, removed) / ENTRIES_PER_WORD, index = word * ENTRIES_PER_WORD;
    uint64_t bits = 0;
    for (size_t seen = 0; seen < ENTRIES_PER_WORD || table->entries[index].key; seen++) {
        uint64_t key = table->entries[index].key;
        if (key && home_of(table, key) / ENTRIES_PER_WORD == word)
            bits |= heap_filter_bits(heap_hash(key));
        else if (!key && seen == ENTRIES_PER_WORD - 1)
            break;
        index = after(table, index);
    }
    __atomic_store_n(heap_filter_word(*table->filter, heap_hash(removed)), bits, __ATOMIC_RELAXED);
}

void table_remove(struct table *table, struct table_entry *entry)
{
    uint64_t removed = entry->key;
    size_t hole = entry - table->entries, mask = table->capacity - 1;
    for (size_t next = after(table, hole); table->entries[next].key; next = after(table, next)) {
        size_t home = home_of(table, table->entries[next].key);
        if (((next - home) & mask) >= ((next - hole) & mask)) {
            table->entries[hole] = table->entries[next];
            hole = next;
        }
    }
    table->entries[hole].key = 0;
    table->count--;
    if (table->filter)
        renew_filter_word(table, removed);
}
