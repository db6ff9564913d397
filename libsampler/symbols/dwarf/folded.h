/* Functions that mold has folded into others. It drops their symbols and zeroes their addresses,
 * except in the line table, where each still has a sequence at the shared body. */
#pragma once

#include "symbols/dwarf/unit.h"

/* Adds a symbol for each function that was folded into that of one of the places. */
void add_folded_symbols(struct dwarf_reader *reader, struct places places, GArray *symbols);
