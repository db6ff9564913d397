/* Who gets which symbol, once this library is in a process.
 *
 * The library links no libc and its imports are weak, so that every loader accepts it. It binds
 * them itself, to libc's own functions, whatever the program has by the same names. And it
 * withdraws each wrapper that would hide something of the program's: all of them, unless the
 * program's libc is one that it can work with. */
#pragma once

#include <stdbool.h>

/* A function that a wrapper stands in front of: libc's, or that of a library in between. */
struct real_function {
    void *address;
    const char *name;
    const char *version; /* NULL for the default one */
};
#define REAL_FUNCTION_SECTION __attribute__((section("sprof_real"), used, aligned(8)))

/* Does all that, and fills in every real_function: at start-up, or in a wrapper that is called
 * before it. Returns whether libc is glibc 2.35 or later; if not, nothing else may run. */
bool bind_symbols(void);

/* libc's own, whatever stands in front of it; or NULL. */
void *libc_symbol(const char *name);

/* The one that the program gets, of a name that libc has. */
void *programs_symbol(const char *name);

/* Our wrapper of that name, if `function` is libc's and nothing stands between the two; or NULL. */
void *wrapper_just_before(const char *name, const void *function);

/* The path that this library was loaded by. */
const char *own_library_name(void);

/* Whether the code at this address belongs to an object that was linked with this library. */
bool is_linked_with_us(void *address);
