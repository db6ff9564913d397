/* A long list of whole numbers in the page's data: varints, deflated, in base64. web/model/data.js
 * reads it. */
#pragma once

#include "cli/export/json_stream.h"

/* All zero is an empty column. */
struct column {
    bool differences; /* keep each value as the step from the one before, for those that creep */
    uint64_t previous;
    uint32_t count;
    GString *varints;
};

void column_add(struct column *column, uint64_t value);

/* Writes the column under `key`, and frees it. */
void column_put(json_stream *json, const char *key, struct column *column);

/* An index that may be NO_INDEX, as the page stores one: plus one, with 0 for none. */
static inline uint32_t optional_index(uint32_t index)
{
    return index + 1;
}
