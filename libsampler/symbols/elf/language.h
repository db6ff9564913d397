/* Guesses a module's language from what its compiler and runtime leave in it. */
#pragma once

#include "profile/profile.h"
#include "symbols/elf/file.h"

/* `search_names` also goes through the symbols' names, which takes longer. */
enum language language_of(const struct elf_file *program, bool search_names);
