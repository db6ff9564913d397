/* What a stream can show, and the pager. */
#pragma once

#include "report/text.h"

#include <stdio.h>

struct terminal {
    bool is_terminal;
    bool can_redraw;        /* a terminal that is not dumb */
    bool colour;            /* the same, if NO_COLOR is unset or empty */
    bool utf8;              /* by LC_ALL, LC_CTYPE or LANG */
    unsigned width, height; /* COLUMNS overrides the width; 0 if there is no limit, as in a pipe */
};

struct terminal terminal_of(FILE *stream);

/* The same facts, in the form that report/ takes. */
struct text_style text_style_of(FILE *stream);

/* Where a command prints text for people to read: stdout, by way of a pager if that is a terminal
 * and the text is longer than the screen. Ask terminal_of(stdout) how to format it. */
FILE *paged_stdout(void);

/* main calls this after every command: it shows the paged text, and flushes stdout. Returns false,
 * with a message printed, if any write to stdout failed, so commands need not check theirs. */
bool stdout_finish(void);
