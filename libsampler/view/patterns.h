/* Lists of POSIX extended regular expressions. A list matches when any of its members does. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What a frame can be matched by. Only `name` may not be NULL. */
struct frame_names {
    const char *name, *full_name, *file, *module;
    unsigned line;
};

GPtrArray *patterns_create(void);
bool patterns_add(GPtrArray *patterns, const char *text, GError **error);

/* The members as they were typed, joined by '|'. The caller frees it. */
char *patterns_text(const GPtrArray *patterns);

bool patterns_match(const GPtrArray *patterns, const char *text);

/* Whether a member, or one of its alternatives, is just this number. */
bool patterns_have_number(const GPtrArray *patterns, int number);

/* Every pattern is tried on the short name. One that spells out parameters or template arguments
 * is tried on the whole name too, and one that ends like a file name on file, file:line and module.
 * So `std::` leaves f(std::string) alone, and `main` the rest of main.c. */
bool patterns_match_frame(const GPtrArray *patterns, const struct frame_names *frame);
