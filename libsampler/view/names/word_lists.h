/* Trying text against a NULL-ended list of words, of which none is empty. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* The text after the first of the prefixes that it has; all of it if it has none. */
static inline const char *after_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (*text == **prefixes && strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return text + strlen(*prefixes);
    return text;
}

static inline bool starts_with_any(const char *text, const char *const *prefixes)
{
    return after_any(text, prefixes) != text;
}

static inline bool contains_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}
