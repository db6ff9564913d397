/* The functions that the wrappers stand in front of: libc's, or those of a library in between. */
#pragma once

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

struct real_function {
    void *address;
    const char *name;
    const char *version; /* for one whose first version in glibc is not today's; else NULL */
};

#define DECLARE_REAL_VERSION(function, its_version)                                                \
    static struct real_function real_##function                                                    \
        __attribute__((section("sprof_real"), used, aligned(8))) = {NULL, #function, its_version}
#define DECLARE_REAL(function) DECLARE_REAL_VERSION(function, NULL)

/* All at once, at start-up or in a wrapper that is called before that: dlsym is not signal-safe,
 * and clears the error that dlerror is about to be asked for. */
void resolve_real_functions(void);

static inline void *address_of_real(const struct real_function *real)
{
    if (__builtin_expect(!real->address, 0))
        resolve_real_functions();
    return real->address;
}

#define REAL(function) ((__typeof__(function) *)address_of_real(&real_##function))

/* libc's own, whatever stands in front of it. */
void *libc_function(const char *name, const char *version);
