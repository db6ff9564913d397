/* How the public calls fail, and how they take structs that may be of another release's size. */
#pragma once

#include "format/settings.h"

#include <stddef.h>

/* Keeps the words for this thread's sprof_error, and returns -`error`. */
__attribute__((format(printf, 2, 3))) int api_fail(int error, const char *format, ...);

/* Passes on a result, and keeps the error text if that is a failure. */
int api_result(int result, const struct error_text *error_text);

/* A struct's size today, and in the release that brought it. */
struct api_sizes {
    size_t now, first;
};
#define API_SIZES(type) ((struct api_sizes){sizeof(struct type), sizeof(struct type)})
#define API_SIZES_GROWN(type, first_added)                                                         \
    ((struct api_sizes){sizeof(struct type), offsetof(struct type, first_added)})

/* Copies the caller's options, which may be NULL, into `ours`. Refuses options from a later release
 * that this one would ignore. */
int api_take_options(void *ours, struct api_sizes sizes, const void *theirs);

/* Checks a struct that is to hold a result. */
int api_check_result(const void *theirs, struct api_sizes sizes);

/* Fills that in, keeping its size. Members from a later release become zero. */
void api_give_result(void *theirs, const void *ours, size_t our_size);
