/* Reads a command line by its command's table. Prints nothing. */
#pragma once

#include "cli/common/command.h"

enum parse_result { PARSE_DONE, PARSE_WANTS_HELP, PARSE_REFUSED };

/* `words` starts with the command's name, ends with NULL, and may be reordered. Stores the options'
 * values, and fills in `invocation`, whose `view` the caller has made. */
enum parse_result arguments_parse(const struct command *command, int count, char **words,
                                  struct invocation *invocation, GError **error);

/* Whether `typed` is `meant`, but for a slip of the fingers. */
bool is_misspelling(const char *typed, const char *meant);
