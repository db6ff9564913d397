/* Source positions and inlined calls, from DWARF. Only units that hold an address are parsed. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* Sets the position and scope of the places, which already have their symbols. Those in a damaged
 * unit get neither, and the lookup gets a note. False if the DWARF was of no use. */
bool look_up_dwarf(struct lookup *lookup, const struct elf_file *debug, const char *program_path);
