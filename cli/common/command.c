#include "cli/common/command.h"

#include <string.h>

const struct command *const commands[] = {
    &run_command,     &attach_command, &report_command, &annotate_command, &zones_command,
    &compare_command, &diff_command,   &view_command,   &export_command,   &info_command,
    &merge_command,   &top_command,    &ctl_command,    &help_command,     NULL};

const struct command *command_named(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

GArray *command_options(const struct command *command)
{
    GArray *options = g_array_new(true, true, sizeof(struct command_option));
    for (const struct command_option *own = command->options; own && own->name; own++)
        g_array_append_val(options, *own);
    struct command_option help = {"help", 'h', OPTION_HELP, NULL, NULL, "Show this command's help"};
    g_array_append_val(options, help);
    for (const struct view_option *view = view_option_table; view->name; view++) {
        struct command_option option = {view->name,     0,         OPTION_VIEW, NULL,
                                        view->argument, view->help};
        if (view->kind & command->view_groups)
            g_array_append_val(options, option);
    }
    return options;
}

const char *option_choices(const struct command_option *option)
{
    return option->argument && strchr(option->argument, '|') ? option->argument : NULL;
}
