/* The procedure linkage table: stubs through which calls reach other modules. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* Marks the places that lie in stubs, and names them "target@plt". */
void name_stubs(struct places places, const struct elf_file *program, const GArray *symbols);
