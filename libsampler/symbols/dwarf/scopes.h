/* Finds the function around each address, and the calls that were inlined on the way to it. */
#pragma once

#include "symbols/dwarf/unit.h"

/* Sets each place's scope, descending only into what covers one of them. */
void unit_find_scopes(struct unit *unit, struct places places);
