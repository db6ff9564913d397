/* What glibc's inner names mean to a programmer. */
#pragma once

#include <stdbool.h>

/* The name by which programs call a function: `memcmp` for `__memcmp_avx2_movbe`. The caller frees
 * it. */
char *name_in_libc(const char *function);

/* Whether a public name explains time spent under another function of libc, as `memcpy` does under
 * `qsort`. Inner names such as `_int_malloc` explain nothing. */
bool libc_name_explains(const char *name);
