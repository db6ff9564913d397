/* The code that a unit, a function or an inlined call covers. */
#pragma once

#include "symbols/dwarf/unit.h"

typedef void range_visitor(uint64_t start, uint64_t end, void *data);

/* Visits each range of the DIE that the linker kept. `end` is the first address past it. */
void die_visit_ranges(Die die, range_visitor *visit, void *data);
