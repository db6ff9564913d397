/* Tail calls that DWARF leaves out. LLVM lists no call of a library function that it knows, nor of
 * a member function that another unit defines. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* Completes the jumps of a PLACE_FUNCTION from its machine code, and returns whether that could be
 * read. `program` may be NULL. */
bool add_unlisted_jumps(const struct place *function, const struct elf_file *program,
                        const GArray *symbols);
