/* What a stream can show, by its terminal and the environment. */
#pragma once

#include "view/text.h"

#include <stdio.h>

struct terminal {
    bool is_terminal;
    bool can_redraw;        /* a terminal that is not dumb */
    bool colour;            /* the same, if NO_COLOR is unset or empty */
    bool utf8;              /* by LC_ALL, LC_CTYPE or LANG */
    unsigned width, height; /* COLUMNS overrides the width; 0 if there is no limit, as in a pipe */
};

struct terminal terminal_of(FILE *stream);

/* The same facts, in the form that the views take. */
struct text_style text_style_of(FILE *stream);
