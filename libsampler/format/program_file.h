/* Whether the sampler can work in a program, as far as its file tells. Both `sprof run` and the
 * exec wrappers ask here. Signal-safe, and leaves errno alone. */
#pragma once

#include "format/obstacles.h"

/* The kernel's limits on a "#!" line, and on scripts that interpret scripts. */
enum { SCRIPT_LINE_MAX = 256, SCRIPT_DEPTH_MAX = 5 };

struct program_file {
    enum obstacle obstacle;
    bool is_script;
    char interpreter[SCRIPT_LINE_MAX]; /* a script's, or a binary's loader; or empty */
    char argument[SCRIPT_LINE_MAX];    /* the next word of a script's first line */
};

/* `folder` and `path` are as for execveat. What cannot be read has no obstacle. */
struct program_file program_file_read(int folder, const char *path);

/* The obstacle of that file, or of the binary that its "#!" lines lead to. */
enum obstacle program_obstacle(int folder, const char *path);
