/* What a function is called, where it is defined, and whether a person wrote it. */
#pragma once

#include "symbols/dwarf/unit.h"

/* The function that a subprogram or an inlined call stands for. `sampled` is the unit that holds
 * the code, and `symbol`, which may be NULL, is the symbol table's name for that code. */
const struct function *function_of_die(Die die, struct unit *sampled, const char *symbol);
