#include "profile/row_index.h"

#include "profile/huge_pages.h"

enum { FIRST_CAPACITY = 64 };

void row_index_grow(struct row_index *index)
{
    uint32_t capacity = index->capacity ? index->capacity * 2 : FIRST_CAPACITY;
    size_t size = capacity * sizeof(struct row_slot);
    struct row_slot *slots = g_malloc0(size);
    prefer_huge_pages(slots, size);
    for (uint32_t old = 0; old < index->capacity; old++) {
        if (!index->slots[old].row_after)
            continue;
        uint32_t at = index->slots[old].hash;
        while (slots[at & (capacity - 1)].row_after)
            at++;
        slots[at & (capacity - 1)] = index->slots[old];
    }
    g_free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
}

void row_index_clear(struct row_index *index)
{
    g_free(index->slots);
    *index = (struct row_index){0};
}
