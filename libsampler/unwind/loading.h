/* Connects a walker to libunwind. Not signal-safe. */
#pragma once

#include <stdbool.h>

struct walker;

typedef void *symbol_finder(void *library, const char *name); /* such as dlsym */

/* Returns NULL, or why the library cannot be used. */
const char *walker_bind(struct walker *walker, symbol_finder *find, void *library);

/* Opens libunwind as well. On failure, returns NULL and says why in `error`. */
struct walker *walker_create(const char **error);
void walker_destroy(struct walker *walker);
