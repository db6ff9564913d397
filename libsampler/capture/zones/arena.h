/* Memory for one thread's zones, freed all at once. It comes straight from the kernel, because a
 * zone may lie inside the program's own malloc. All zero is an empty arena. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_chunk *newest;
    size_t used; /* of that chunk */
};

/* Zeroed, or NULL. */
void *arena_take(struct arena *arena, size_t size);

/* By value, since the arena may lie in its own memory. */
void arena_free(struct arena arena);
