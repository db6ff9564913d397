/* Code that no symbol covers, as in a stripped file. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* Gives unnamed places their function's range, from the unwind table or the code. A function is
 * also named if it only stands behind an exported one: a variant of memcpy that its resolver may
 * choose, or, in the vDSO, the body that clock_gettime jumps to. */
void find_unnamed_functions(struct places places, const struct elf_file *program,
                            const GArray *symbols, bool is_vdso);

/* After that, for a main program: its entry point is _start, and so not taken for the user's code.
 */
void name_entry_point(struct places places, const struct elf_file *program);
