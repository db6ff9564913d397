/* Numbers distinct things from 0, in the order in which they are first seen. Most formats have
 * tables of this kind: of strings, of functions, of modules. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct numbering {
    GHashTable *numbers;
    GPtrArray *keys; /* by number */
};

/* One numbering takes either integers or texts. */
struct numbering *numbering_of_integers(void);
struct numbering *numbering_of_texts(void);
void numbering_destroy(struct numbering *numbering);
typedef struct numbering Numbering;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Numbering, numbering_destroy)

uint32_t number_integer(struct numbering *numbering, uint64_t integer);
/* Keeps a copy of the text. */
uint32_t number_text(struct numbering *numbering, const char *text);

static inline uint32_t numbering_count(const struct numbering *numbering)
{
    return numbering->keys->len;
}

static inline uint64_t numbered_integer(const struct numbering *numbering, uint32_t number)
{
    return (uintptr_t)numbering->keys->pdata[number];
}

static inline const char *numbered_text(const struct numbering *numbering, uint32_t number)
{
    return numbering->keys->pdata[number];
}

/* Two indexes as one integer. */
static inline uint64_t pair_of(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

static inline uint32_t pair_first(uint64_t pair)
{
    return pair >> 32;
}

static inline uint32_t pair_second(uint64_t pair)
{
    return (uint32_t)pair;
}
