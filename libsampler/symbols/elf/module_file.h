/* A module's ELF file, opened only if it is still the one that ran. */
#pragma once

#include "profile/profile.h"

#define MODULE_FILE_ERROR (module_file_error_quark())
GQuark module_file_error_quark(void);
enum module_file_error { MODULE_FILE_MISSING, MODULE_FILE_CHANGED, MODULE_FILE_DAMAGED };

/* A MODULE_FILE or MODULE_VDSO, for elf/file.h. The error names the file and the cause. */
struct elf_file *module_file_open(const struct profile_module *module, GError **error);

/* The same for a MODULE_FILE that is now at `path`. It goes by the module's path all the same. */
struct elf_file *module_file_open_at(const struct profile_module *module, const char *path,
                                     GError **error);

/* The machine code at [address, address + size) of such a file, or less if its segment ends sooner.
 */
GBytes *module_read_code(const struct elf_file *file, uint64_t address, uint64_t size,
                         GError **error);
