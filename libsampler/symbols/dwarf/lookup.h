/* Source positions and inlined calls, from DWARF. Only units that hold an address are parsed. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* Reads nothing until it is needed. */
struct dwarf_lookup *dwarf_lookup_create(struct lookup *lookup, const struct elf_file *debug,
                                         const char *program_path);

/* Adds the symbols that the linker dropped when it folded functions into those of the places. */
void dwarf_add_folded_symbols(struct dwarf_lookup *dwarf, struct places places, GArray *symbols);

/* Sets the position and scope of places that already have their symbols, the target of each caller,
 * and the jumps of each PLACE_FUNCTION. Those in a damaged unit get none, and the lookup gets a
 * note. False if the DWARF was of no use. */
bool dwarf_describe(struct dwarf_lookup *dwarf, struct places places);
