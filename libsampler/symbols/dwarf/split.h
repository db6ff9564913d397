/* Split DWARF: the program keeps a skeleton of each unit, with its addresses and lines, and the
 * rest lies in a .dwo file or in a .dwp package of them. */
#pragma once

#include "symbols/dwarf/unit.h"

/* The package beside the program or beside its debug file, or NULL. */
const struct dwarf_sections *load_package(const char *program_path, const char *debug_path);

/* The name of the file with the unit's other part; NULL if the unit is whole. */
const char *unit_split_name(struct unit *unit);

/* The other part of `skeleton`, which must outlive it. NULL if the unit is whole, or, with a note,
 * if that part is lost. */
struct unit *open_split_unit(struct unit *skeleton);
