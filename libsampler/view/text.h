/* Text for a terminal: making the profiled program's bytes safe, measuring, and readable figures.
 * Nothing here depends on the locale. */
#pragma once

#include "format/measures.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct text_style {
    int width;   /* in columns; 0 for no limit, as in a pipe */
    bool colour; /* ANSI colours may be used */
    bool utf8;   /* else only ASCII is written */
};

enum ink { INK_PLAIN, INK_BOLD, INK_DIM, INK_RED, INK_YELLOW, INK_GREEN, INK_CYAN };

/* The escape sequence that switches to an ink, or "" without colour. INK_PLAIN switches back. */
const char *text_ink(const struct text_style *style, enum ink ink);

/* Appends safe text in an ink, and switches back. */
void text_append_inked(GString *out, const char *safe, enum ink ink,
                       const struct text_style *style);

/* How a share is painted: red from 20%, yellow from 5%. */
enum ink text_heat(double percent);

/* `unicode` or `ascii`, whichever the terminal takes. */
const char *text_glyph(const struct text_style *style, const char *unicode, const char *ascii);

/* Appends `text` with control characters, bidirectional controls and bytes outside UTF-8 written as
 * \x1b or \u202e; so too all else outside ASCII, unless `utf8`. A tab becomes a space. */
void text_append_safe(GString *out, const char *text, bool utf8);

/* The same, as a new string that the caller frees. */
char *text_safe(const char *text, bool utf8);

/* The columns that safe text takes. Inks take none. */
int text_width(const char *safe);

/* Appends safe text without inks, cut to `width` columns with an ellipsis at its end or start. */
void text_append_cut(GString *out, const char *safe, int width, const struct text_style *style);
void text_append_tail(GString *out, const char *safe, int width, const struct text_style *style);

/* Appends safe text with spaces before or after it, to fill `width` columns. */
void text_append_right(GString *out, const char *safe, int width);
void text_append_left(GString *out, const char *safe, int width);

/* Appends safe text, broken at spaces into lines of `width` columns; 0 is no limit. */
void text_append_wrapped(GString *out, const char *safe, int width);

/* "s", unless there is one. */
const char *text_plural(uint64_t count);

/* Returned by value, so that printf("%s", text_count(n).text) needs no freeing. */
struct figure {
    char text[32];
};

struct figure text_count(uint64_t count);        /* 1,204 */
struct figure text_duration(double nanoseconds); /* 4.82 s, 250 ms, 12.5 us, 2 h 05 min */
struct figure text_bytes(double bytes);          /* 96 B, 4.00 KiB, 205 MiB */
struct figure text_amount(enum measure_unit unit,
                          double amount); /* whichever of those three fits */
/* "±4%", or nothing if the error is under a twentieth of a percent. */
struct figure text_error(double error, double amount, const struct text_style *style);
struct figure text_decimal(double value, int decimals); /* 58.3 */

/* Quoted if a shell needs that. The caller frees it. */
char *text_shell_word(const char *word);
