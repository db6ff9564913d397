/* Finds a table's rows by their contents. It holds row numbers and hashes only, in a third of the
 * memory of a GHashTable with boxed keys, which matters at millions of stacks. */
#pragma once

#include "profile/profile.h"

struct row_slot {
    uint32_t hash;
    uint32_t row_after; /* the row plus one; 0 in an empty slot */
};

/* All zero is an empty index. */
struct row_index {
    struct row_slot *slots;
    uint32_t capacity, filled;
};

typedef bool row_equal(const void *row, const void *key);

static inline uint32_t row_hash(uint64_t first, uint64_t second)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = (first * golden_ratio) ^ second;
    return ((mixed ^ (mixed >> 32)) * golden_ratio) >> 32;
}

void row_index_grow(struct row_index *index);
void row_index_clear(struct row_index *index);

/* Where row_index_claim looks first, in an index that is not empty. */
static inline const struct row_slot *row_index_first_slot(const struct row_index *index,
                                                          uint32_t hash)
{
    return &index->slots[hash & (index->capacity - 1)];
}

/* The number of the indexed row that equals `key`. If there is none, `new_row` is indexed as that
 * row and returned. */
static inline uint32_t row_index_claim(struct row_index *index, const void *rows, size_t row_size,
                                       const void *key, uint32_t hash, row_equal *equal,
                                       uint32_t new_row)
{
    if (index->filled >= index->capacity / 4 * 3)
        row_index_grow(index);
    for (uint32_t at = hash;; at++) {
        struct row_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->row_after) {
            *slot = (struct row_slot){hash, new_row + 1};
            index->filled++;
            return new_row;
        }
        if (slot->hash == hash && equal((const char *)rows + (slot->row_after - 1) * row_size, key))
            return slot->row_after - 1;
    }
}
