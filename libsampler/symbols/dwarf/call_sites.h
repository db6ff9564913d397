/* What DWARF says of the calls and the tail calls that a function makes. */
#pragma once

#include "symbols/dwarf/unit.h"

/* Gives the site's target to the caller among `places` whose call it describes, if there is one. */
void call_site_apply(Die site, struct places places);

/* All that the DIE of a function with code lists. */
struct jumps *jumps_of_function(Die function);
