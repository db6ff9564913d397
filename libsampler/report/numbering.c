#include "report/numbering.h"

#include <string.h>

static bool keys_equal(const void *row, const void *key)
{
    return memcmp(row, key, sizeof(struct key)) == 0;
}

uint32_t number_of(numbering *numbers, struct key key)
{
    if (numbers->count == numbers->capacity) {
        numbers->capacity = MAX(64, numbers->capacity * 2);
        numbers->keys = g_renew(struct key, numbers->keys, numbers->capacity);
    }
    uint32_t hash = row_hash(row_hash((uintptr_t)key.first, (uintptr_t)key.second), key.number);
    uint32_t number = row_index_claim(&numbers->index, numbers->keys, sizeof key, &key, hash,
                                      keys_equal, numbers->count);
    if (number == numbers->count)
        numbers->keys[numbers->count++] = key;
    return number;
}

void numbering_clear(numbering *numbers)
{
    g_free(numbers->keys);
    row_index_clear(&numbers->index);
}
