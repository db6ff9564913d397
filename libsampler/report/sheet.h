/* Rows of names and numbers, written as aligned text for people or as CSV for programs. Rows are
 * asked for by number and not kept, so a sheet of any length takes little memory. */
#pragma once

#include "view/text.h"

#include <stdio.h>

enum cell_kind {
    CELL_NAME,     /* the profiled program's text */
    CELL_ID,       /* a whole number without separators */
    CELL_COUNT,    /* a whole number */
    CELL_BYTES,    /* a whole number of them */
    CELL_DURATION, /* whole nanoseconds */
    CELL_MOMENT,   /* whole nanoseconds on the timeline, shown to the microsecond */
    CELL_ESTIMATE, /* nanoseconds with a fraction, or NAN */
};

union cell {
    const char *name;
    uint64_t whole;
    double estimate;
};

struct sheet_column {
    const char *heading;
    enum cell_kind kind;
    unsigned cell; /* which of a row's cells it shows */
};

enum { SHEET_MAX_CELLS = 16 };

struct sheet {
    const struct sheet_column *columns;
    unsigned column_count;
    size_t row_count;
    void (*fill_row)(const void *source, size_t row, union cell cells[SHEET_MAX_CELLS]);
    const void *source;
};

/* A last column of names is cut to the style's width. */
void sheet_print(const struct sheet *sheet, const struct text_style *style, FILE *out);

/* RFC 4180 with plain line feeds. No name becomes a formula in a spreadsheet. */
void sheet_print_csv(const struct sheet *sheet, FILE *out);
