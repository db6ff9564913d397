/* Functions as they stand in the source: a template's instances are one, and lambdas, closures and
 * OpenMP regions belong to the function that they are written in. */
#pragma once

#include "view/costs.h"

#define DEFINITION_AT(definitions, index)                                                          \
    (&g_array_index((definitions)->all, struct definition, index))

struct definition {
    uint32_t frame;     /* one of its own */
    const char *name;   /* short */
    const char *file;   /* NULL if it is unknown */
    uint32_t line;      /* where it starts; 0 if that is unknown */
    const char *nested; /* such as "{lambda}", if it has taken in any; else NULL */
};

typedef struct definitions {
    GArray *all;        /* of struct definition; those that were taken in keep no frames */
    uint32_t *of_frame; /* for each of the view's frames; NO_INDEX for one with no samples */
    GStringChunk *names;
} definitions;

/* `costs` are those of the view's frames. */
struct definitions definitions_of(const struct view *view, const struct cost *costs);
void definitions_clear(struct definitions *definitions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(definitions, definitions_clear)
