/* A 64-bit ELF file, mapped read-only. Spans into it last as long as it does. */
#pragma once

#include "profile/cursor.h"

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

struct elf_section {
    const char *name;
    Elf_Scn *handle;
    GElf_Shdr header;
    struct cursor stored; /* empty if the section has no bytes in this file */
};

struct elf_file {
    char *path;
    struct stat status; /* all zero unless it is on disk */
    GBytes *bytes;
    Elf *elf;
    unsigned machine;
    uint64_t entry;
    char *build_id; /* in hex, or NULL */
    struct elf_section *sections;
    size_t section_count;
    bool damaged; /* some of its sections could not be found */
};

/* Both give NULL on failure, with errno set: ENOEXEC for what is no 64-bit ELF file. */
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_from_memory(const char *name, GBytes *image);

void elf_file_close(struct elf_file *file);
typedef struct elf_file ElfFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

/* The section of that name, if it has bytes in this file. ".debug_x" also finds ".zdebug_x". */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);

bool elf_file_section_holds(const struct elf_file *file, const char *name, const char *text);

/* The section of machine code that holds `address`, or NULL. */
const struct elf_section *elf_file_code_section(const struct elf_file *file, uint64_t address);

/* The file's bytes from `address` to the end of its segment; empty if there are none. */
struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address);

/* Lets go of the memory behind some bytes of a file on disk; it is read again if it is touched.
 * Does nothing for any others. */
void elf_file_release(const struct elf_file *file, struct cursor span);

/* Lower-case hex, to be freed; NULL if there are none. */
char *cursor_to_hex(struct cursor bytes);
