/* Compressed parts of an ELF file. What is unpacked stays for the life of the process. */
#pragma once

#include "symbols/elf/file.h"

/* The size of a section once unpacked; 0 if its compression header is damaged or unknown. */
uint64_t section_unpacked_size(const struct elf_section *section);

/* A section's contents, whether stored plain, with zlib or with zstd. Empty if they are damaged. */
struct cursor section_unpack(const struct elf_section *section);

/* The file of symbols that is packed into .gnu_debugdata, or NULL. */
struct elf_file *open_mini_debug_info(const struct elf_file *program);
