#include "cli/common/terminal.h"

#include "cli/common/messages.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *paged;
static char *paged_text;
static size_t paged_size;

FILE *paged_stdout(void)
{
    if (!paged && terminal_of(stdout).can_redraw)
        paged = open_memstream(&paged_text, &paged_size);
    return paged ?: stdout;
}

FILE *paged_notes(void)
{
    return terminal_of(stdout).is_terminal && terminal_of(stderr).is_terminal ? paged_stdout()
                                                                              : stderr;
}

static bool fits_on_screen(void)
{
    unsigned lines = 0;
    for (size_t i = 0; i < paged_size; i++)
        lines += paged_text[i] == '\n';
    return lines < terminal_of(stdout).height;
}

/* Returns false if there is no pager to show the text. */
static bool show_in_pager(void)
{
    const char *pager = getenv("SPROF_PAGER") ?: getenv("PAGER") ?: "less";
    g_autofree char *less = g_find_program_in_path("less");
    if (!*pager || (strcmp(pager, "less") == 0 && !less))
        return false;
    setenv("LESS", "FRX", false);
    setenv("LV", "-c", false);
    fflush(stdout);
    FILE *pipe = popen(pager, "w");
    if (!pipe)
        return false;
    /* Ctrl-C belongs to the pager now, and quitting it early is no failure. */
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    fwrite(paged_text, 1, paged_size, pipe);
    int status = pclose(pipe);
    return !WIFEXITED(status) || WEXITSTATUS(status) != STATUS_NOT_FOUND;
}

void paged_finish(void)
{
    if (paged) {
        fclose(g_steal_pointer(&paged));
        if (fits_on_screen() || !show_in_pager())
            fwrite(paged_text, 1, paged_size, stdout);
        free(g_steal_pointer(&paged_text));
    }
}

bool stdout_finish(void)
{
    paged_finish();
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    fail("cannot write to standard output%s%s", errno ? ": " : "", errno ? g_strerror(errno) : "");
    return false;
}
