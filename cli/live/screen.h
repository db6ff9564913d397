/* The whole terminal, borrowed for a live view and given back however we end. */
#pragma once

#include <glib.h>

enum { KEY_NONE = -1, KEY_QUIT = 'q' };

void screen_open(void);

/* Replaces what is shown. The lines, each with its newline, must leave the last row free. */
void screen_show(const char *text);

/* Returns a key that was pressed, KEY_QUIT for a signal that ends us, or KEY_NONE when the time is
 * up or the screen must be drawn again. Ctrl-Z works meanwhile. */
int screen_wait(gint64 microseconds);

void screen_close(void);
