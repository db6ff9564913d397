/* Tells routines apart in code that has neither sized symbols nor unwind tables, as hand-written
 * assembly often has not. A routine starts where other code calls or points to, or where nothing
 * before it leads. */
#pragma once

#include "symbols/elf/symbol_table.h"

struct address_range {
    uint64_t start, end;
};

/* Gives each unnamed place that has no function yet its routine's range, and the label at its start
 * if there is one. `tabled` has the ranges of the functions in the unwind table, and gets sorted.
 */
void bound_by_routines(struct places places, const struct elf_file *program, const GArray *symbols,
                       GArray *tabled);
