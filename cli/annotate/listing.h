/* The three ways to list an annotation, and what they share: headings, a margin of percentages, and
 * rows that fit the terminal. */
#pragma once

#include "cli/annotate/annotation.h"

#include <stdio.h>

struct listing {
    const struct annotation *annotation;
    struct text_style style; /* from report_style */
    FILE *out;
};

void list_source(const struct listing *listing);

/* `routines` are from cli/annotate/routines.h. Those without instructions are passed over. */
void list_instructions(const struct listing *listing, const GArray *routines);

/* The hottest lines as a compiler's warnings, which editors step through. Only a view of
 * GRANULARITY_ADDRESS has their columns. Returns how many there were. */
uint32_t list_quickfix(const struct listing *listing);

/* A blank line, the function's name and place, and the heads of the margin's columns. */
void listing_print_heading(const struct listing *listing, const char *name, const char *place,
                           const struct cost *cost);

/* Appends own and total time, or as much blank space for NULL. */
void listing_append_margin(GString *row, const struct listing *listing, const struct cost *cost);

/* Appends safe text, cut to what the width leaves of the row. */
void listing_append_rest(GString *row, const struct listing *listing, const char *safe,
                         enum ink ink);

/* The columns that the width leaves of a row. */
int listing_room(const struct listing *listing, const GString *row);

/* For the text beside a margin. `cost` may be NULL. */
enum ink listing_emphasis(const struct listing *listing, const struct cost *cost);

/* Says so if a file's text is not all there, or may not be what was compiled. */
void listing_flag_source(const struct listing *listing, const struct source_file *file,
                         const char *short_path);

/* Stands for the rows that are left out between two others. `indent` is past the margin. */
void listing_print_gap(const struct listing *listing, int indent);

/* Such as "58.3%" or "<0.1%". */
struct figure share_of(const struct view *view, struct amount amount);
