/* Function names as people say them. The caller frees each result. */
#pragma once

/* The whole name less the suffix of a compiler's clone and Rust's hash: equal for one function. */
char *name_without_clone(const char *function);

/* Without return type, parameters, template arguments, ABI tags, hashes and clone suffixes. */
char *name_shorten(const char *function);

/* The name by which programs call a function of glibc: `memcmp` for `__memcmp_avx2_movbe`. */
char *name_in_libc(const char *function);
