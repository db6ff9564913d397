/* A unit's line table: a header, and a program whose steps give the rows.
 *
 * The program is run here and not by libdwarf, whose version 20210528 starts each DWARF 5 sequence
 * in file 0 instead of file 1, and so puts lines in the wrong file. It also allocates every row,
 * which took most of a lookup's time. */
#pragma once

#include "symbols/dwarf/unit.h"

struct line_table {
    uint64_t offset;               /* in .debug_line */
    struct cursor header, program; /* both empty if the unit has no table */
    unsigned version;
    size_t length_size;   /* of the field that the header opens with */
    size_t parameters_at; /* in the header: where those of the program begin */
};

struct line_table unit_line_table(struct unit *unit);

/* Sets the position of each place that the table covers, in one pass over it. */
void unit_find_lines(struct unit *unit, struct places places);

/* A copy of a place for each sequence that starts there, with the position of its first row. */
GArray *unit_sequence_starts(struct unit *unit, struct places places);
