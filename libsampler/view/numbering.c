#include "view/numbering.h"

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

uint32_t number_of_text(numbering *numbers, const char *text)
{
    if (!numbers->texts)
        numbers->texts = g_string_chunk_new(4096);
    const char *kept = g_string_chunk_insert_const(numbers->texts, text);
    return number_of(numbers, (struct key){.first = kept});
}

void numbering_clear(numbering *numbers)
{
    g_clear_pointer(&numbers->texts, g_string_chunk_free);
    g_free(numbers->keys);
    row_index_clear(&numbers->index);
}
