#include "cli/page/browser.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

/* So that closing the terminal, or Ctrl-C in it, leaves the browser alone. */
static void leave_terminal(G_GNUC_UNUSED void *data)
{
    setsid();
}

/* The address takes the place of %s in the command, or else follows it. No shell sees it. */
static bool launch(const char *command, const char *uri)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        g_autoptr(GString) filled = g_string_new(*word);
        g_string_replace(filled, "%s", uri, 0);
        g_strv_builder_add(builder, filled->str);
    }
    if (!strstr(command, "%s"))
        g_strv_builder_add(builder, uri);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    return g_spawn_async(NULL, arguments, NULL, flags, leave_terminal, NULL, NULL, NULL);
}

static bool is_set(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value;
}

bool browser_open(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *uri = g_filename_to_uri(absolute, NULL, NULL);
    if (!uri)
        return false;
    g_auto(GStrv) commands = g_strsplit(g_getenv("BROWSER") ?: "", ":", -1);
    for (char **command = commands; *command; command++) {
        if (launch(*command, uri))
            return true;
    }
    /* Without a display, xdg-open would start a text browser, which cannot show the page. */
    return (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) && launch("xdg-open", uri);
}
