/* The functions that the wrappers stand in front of; see linking/binding.h. */
#pragma once

#include "capture/linking/binding.h"

#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

#define DECLARE_REAL(function)                                                                     \
    static struct real_function real_##function REAL_FUNCTION_SECTION = {NULL, #function, NULL}

static inline void *address_of_real(const struct real_function *real)
{
    if (__builtin_expect(!real->address, 0))
        bind_symbols();
    return real->address;
}

#define REAL(function) ((__typeof__(function) *)address_of_real(&real_##function))
