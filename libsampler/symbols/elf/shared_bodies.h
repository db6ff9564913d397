/* Functions of the same code, which a linker or a compiler has folded into one body. */
#pragma once

#include "symbols/elf/symbol_table.h"

/* Sets `sharers` for each named place in such a body, and returns whether there is any. In a
 * library of the system, plain C names at one address are taken for aliases of one function. */
bool find_shared_bodies(struct places places, const GArray *symbols, bool is_system);
