#include "cli/help/help.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"

static bool as_manual, as_list;
static int shell = -1;

static int help_main(const struct invocation *invocation)
{
    const char *name = invocation->operands[0];
    const struct command *command = name ? command_named(name) : NULL;
    if (name && !command)
        return unknown_command(name);
    if (shell >= 0)
        completions_print(shell, stdout);
    else if (as_manual)
        manual_print(command, stdout);
    else if (as_list)
        for (const struct command *const *each = commands; *each; each++)
            puts((*each)->name);
    else
        help_print(command, paged_stdout());
    return STATUS_OK;
}

const struct command help_command = {
    .name = "help",
    .summary = "Explain a command, or write man pages and shell completions",
    .synopsis = "[COMMAND]",
    .description = "Explains a command, or lists them all.",
    .operands = OPERANDS_NAME,
    .options =
        (const struct command_option[]){
            {"man", 0, OPTION_FLAG, &as_manual, NULL, "Write the help as a man page"},
            {"list", 0, OPTION_FLAG, &as_list, NULL, "Write only the names of the commands"},
            {"completions", 0, OPTION_CHOICE, &shell, "bash|zsh|fish",
             "Write the completion script for a shell"},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"sprof help --man run | man -l -", "Read a man page without installing it"},
            {"source <(sprof help --completions bash)", "Get completions in this shell"},
            {0},
        },
    .main = help_main,
};
