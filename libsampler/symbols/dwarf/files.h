/* The source files that a unit's line table numbers. */
#pragma once

#include "symbols/dwarf/unit.h"

/* The path of a file number, joined with its folders and with ".." resolved; NULL for no file. */
const char *unit_file_path(struct unit *unit, uint64_t number);
