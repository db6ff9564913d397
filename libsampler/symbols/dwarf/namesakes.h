/* Tells functions apart where DWARF gives only a bare name, as with line tables only. */
#pragma once

#include "symbols/lookup/lookup.h"

/* Gives each such function the file that its code is in. Where a file has several of one name,
 * each also gets a line: that of its `fn` if it is Rust's and the source is at hand, else the first
 * that was sampled. */
void tell_namesakes_apart(struct lookup *lookup);
