#include "cli/export/numbering.h"

_Static_assert(sizeof(void *) >= sizeof(uint64_t), "integers are kept in pointers");

/* g_direct_hash would ignore the first half of a pair. */
static guint hash_integer(const void *key)
{
    return ((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

static struct numbering *numbering_create(GHashFunc hash, GEqualFunc equal, GDestroyNotify free_key)
{
    struct numbering *numbering = g_new(struct numbering, 1);
    numbering->numbers = g_hash_table_new(hash, equal);
    numbering->keys = g_ptr_array_new_with_free_func(free_key);
    return numbering;
}

struct numbering *numbering_of_integers(void)
{
    return numbering_create(hash_integer, NULL, NULL);
}

struct numbering *numbering_of_texts(void)
{
    return numbering_create(g_str_hash, g_str_equal, g_free);
}

void numbering_destroy(struct numbering *numbering)
{
    g_hash_table_unref(numbering->numbers);
    g_ptr_array_unref(numbering->keys);
    g_free(numbering);
}

/* The table holds each number plus one, so that NULL means a new key. */
static uint32_t add_key(struct numbering *numbering, void *key)
{
    g_ptr_array_add(numbering->keys, key);
    g_hash_table_insert(numbering->numbers, key, GUINT_TO_POINTER(numbering->keys->len));
    return numbering->keys->len - 1;
}

uint32_t number_integer(struct numbering *numbering, uint64_t integer)
{
    void *key = (void *)(uintptr_t)integer, *found = g_hash_table_lookup(numbering->numbers, key);
    return found ? GPOINTER_TO_UINT(found) - 1 : add_key(numbering, key);
}

uint32_t number_text(struct numbering *numbering, const char *text)
{
    void *found = g_hash_table_lookup(numbering->numbers, text);
    return found ? GPOINTER_TO_UINT(found) - 1 : add_key(numbering, g_strdup(text));
}
