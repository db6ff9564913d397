/* Tail calls that DWARF leaves out. LLVM lists no call of a library function that it knows, nor of
 * a member function that another unit defines; gcc misplaces some in a function that it splits. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* Completes the jumps of a function from its machine code, and returns whether that could be
 * read. `program` may be NULL. */
bool add_unlisted_jumps(struct jumps *jumps, const struct elf_file *program, const GArray *symbols);
