/* Connects a walker to libunwind. Not signal-safe. */
#pragma once

#include <stdbool.h>

struct walker;

/* `library` is dlopen's handle for LIBUNWIND_SONAME, or NULL if that failed. Returns NULL, or why
 * the library cannot be used. */
const char *walker_bind(struct walker *walker, void *library);

/* Opens libunwind as well. On failure, returns NULL and says why in `error`. */
struct walker *walker_create(const char **error);
void walker_destroy(struct walker *walker);
