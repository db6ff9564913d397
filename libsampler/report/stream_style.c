#include "report/stream_style.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, USUAL_HEIGHT = 24, WIDTH_MAX = 10000 };

static const char *variable_if_set(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Goes by the locale's name, because over ssh that locale is often not installed. */
static bool locale_is_utf8(void)
{
    const char *locale =
        variable_if_set("LC_ALL") ?: variable_if_set("LC_CTYPE") ?: variable_if_set("LANG") ?: "C";
    return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
}

struct terminal terminal_of(FILE *stream)
{
    struct terminal terminal = {.is_terminal = isatty(fileno(stream)), .utf8 = locale_is_utf8()};
    if (terminal.is_terminal) {
        struct winsize size = {0};
        ioctl(fileno(stream), TIOCGWINSZ, &size);
        terminal.width = size.ws_col ?: USUAL_WIDTH;
        terminal.height = size.ws_row ?: USUAL_HEIGHT;
        terminal.can_redraw = g_strcmp0(getenv("TERM"), "dumb") != 0;
        terminal.colour = terminal.can_redraw && !variable_if_set("NO_COLOR");
    }
    guint64 columns;
    if (g_ascii_string_to_unsigned(getenv("COLUMNS") ?: "", 10, 1, WIDTH_MAX, &columns, NULL))
        terminal.width = columns;
    return terminal;
}

struct text_style text_style_of(FILE *stream)
{
    struct terminal terminal = terminal_of(stream);
    return (struct text_style){terminal.width, terminal.colour, terminal.utf8};
}
