#include "cli/common/arguments.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "cli/help/help.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static int invoke(const struct command *command, int count, char **words)
{
    g_autoptr(view_options) view = view_options_create();
    if (command->set_view_defaults)
        command->set_view_defaults(view);
    struct invocation invocation = {.view = view};
    g_autoptr(GError) error = NULL;
    switch (arguments_parse(command, count, words, &invocation, &error)) {
    case PARSE_REFUSED:
        return wrong_call(command, "%s", error->message);
    case PARSE_WANTS_HELP:
        help_print(command, paged_stdout());
        return STATUS_OK;
    default:
        /* Past RLIMIT_FSIZE a write should fail and be reported, not kill us over half a file.
         * A command that starts a program sees to that itself, as the program would inherit it. */
        if (command->operands != OPERANDS_COMMAND)
            signal(SIGXFSZ, SIG_IGN);
        return command->main(&invocation);
    }
}

static int dispatch(int count, char **words)
{
    if (count < 1) {
        help_print(NULL, stderr);
        return STATUS_WRONG_CALL;
    }
    if (choice_index("--version|-V|version", words[0]) >= 0) {
        puts("sprof " SPROF_VERSION_TEXT);
        return STATUS_OK;
    }
    const struct command *command =
        choice_index("--help|-h", words[0]) >= 0 ? &help_command : command_named(words[0]);
    return command ? invoke(command, count, words) : unknown_command(words[0]);
}

/* GLib aborts when memory runs out, as under ulimit -v. That is a failure, but no crash. */
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *data)
{
    if (strstr(message, "failed to allocate")) {
        fputs("sprof: out of memory; raise the limit (ulimit -v), or use a larger machine\n",
              stderr);
        _exit(STATUS_FAILED);
    }
    g_log_default_handler(domain, level, message, data);
}

int main(int argc, char **argv)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
    int status = dispatch(argc - 1, argv + 1);
    progress_end();
    return stdout_finish() || status != STATUS_OK ? status : STATUS_FAILED;
}
