/* Some wrapped functions have an older version in glibc, with other types or other results. Each
 * has a wrapper of its own, so that its callers get what they asked for. */
#pragma once

#include "arch/abi.h"
#include "capture/linking/real.h"

/* Exports `wrapper`, which is defined next, as that version of `function` and by no other name. */
#define EXPORT_VERSION(wrapper, function, version)                                                 \
    __asm__(".symver " #wrapper ", " #function "@" version ", remove")

/* The wrapper is old_FUNCTION. */
#define DECLARE_OLD_VERSION(function)                                                              \
    EXPORT_VERSION(old_##function, function, OLDEST_LIBC_VERSION);                                 \
    static struct real_function real_old_##function REAL_FUNCTION_SECTION = {NULL, #function,      \
                                                                             OLDEST_LIBC_VERSION}

/* In such a wrapper: the old function, or NULL if the caller means today's. A caller names no
 * version, and lands here, if it was linked with a library that has the function in none: a
 * sanitizer, or release 0.1 of this one. */
#define REAL_OLD(function)                                                                         \
    (address_of_real(&real_old_##function) == address_of_real(&real_##function) ||                 \
             is_linked_with_us(__builtin_return_address(0))                                        \
         ? NULL                                                                                    \
         : (__typeof__(function) *)real_old_##function.address)
