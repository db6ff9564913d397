/* Finds debug data that was split off a program. Nothing is returned unless it is proved, by build
 * id or checksum, to belong to that program. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/lookup/lookup.h"

/* The file with the module's DWARF: `program` itself, or one found by build id, by debuglink or
 * through debuginfod. Failing that, a debug file with only a symbol table, or NULL. `program` is
 * NULL if the module's own file is gone. `kept_path` is one more place to try, or NULL. */
const struct elf_file *find_debug_file(const struct profile_module *module,
                                       const struct elf_file *program, const char *kept_path,
                                       struct lookup *lookup);

/* The path, to be freed, of a separate file with the module's DWARF in another root, such as a
 * container's; or NULL. The module's own file is at `program_path`. */
char *find_debug_file_under(const char *root, const struct profile_module *module,
                            const char *program_path);

/* The file into which dwz moved what `debug` shares with others. NULL if there is none, or, with a
 * note, if it is missing. */
const struct elf_file *find_supplement(const struct elf_file *debug, struct lookup *lookup);

/* Whether a file is here now that was not when the module was symbolized. This reads only headers,
 * so it needs no worker, and is quick enough for every view. */
bool has_new_debug_data(const struct profile_module *module);
