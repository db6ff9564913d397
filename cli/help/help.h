/* Everything that is written from the commands' tables. */
#pragma once

#include "cli/common/command.h"

#include <stdio.h>

#define SPROF_SUMMARY "find out which of your lines is slow, why, and whether your fix helped"

extern const struct command_example overview_examples[];

/* In both, a NULL command stands for sprof as a whole. */
void help_print(const struct command *command, FILE *out);
void manual_print(const struct command *command, FILE *out);

enum shell { SHELL_BASH, SHELL_ZSH, SHELL_FISH };
void completions_print(enum shell shell, FILE *out);
