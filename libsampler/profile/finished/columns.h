/* How rows become the body of a section, and back. Private to profile/. */
#pragma once

#include "profile/cursor.h"
#include "profile/finished/schema.h"

void columns_encode(enum section_kind kind, const void *rows, uint32_t count, GByteArray *out);

/* What the indexes in a section may refer to, for each kind: rows from `first` up to `end`. */
struct row_range {
    uint32_t first, end;
};

/* Fills `count` zeroed rows, whose strings go to `profile`. Returns the name of a column that is
 * missing or holds a wrong value, or NULL. */
const char *columns_decode(enum section_kind kind, struct cursor *plain, void *rows, uint32_t count,
                           const struct row_range ranges[SECTION_KINDS], struct profile *profile);
