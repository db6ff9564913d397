/* The completion scripts for bash, zsh and fish. */
#include "cli/help/help.h"

#include <string.h>

static bool takes_path(const struct command_option *option)
{
    return option->kind == OPTION_PATH || g_strcmp0(option->argument, "FILE") == 0;
}

/* "a|b" as "a b". The caller frees it. */
static char *as_words(const char *choices)
{
    return g_strdelimit(g_strdup(choices ?: ""), "|", ' ');
}

static char *command_names(void)
{
    GString *names = g_string_new(NULL);
    for (const struct command *const *command = commands; *command; command++)
        g_string_append_printf(names, "%s%s", names->len ? " " : "", (*command)->name);
    return g_string_free(names, false);
}

/* Each command sets `options`, `operands` and `actions`, and in `values` what follows an option. */
static const char bash_body[] =
    "    *) return ;;\n"
    "    esac\n"
    "    local i count=0 value=\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        local word=${COMP_WORDS[i]}\n"
    "        if [[ $value && $word == = ]]; then continue\n"
    "        elif [[ $value ]]; then value=\n"
    "        elif [[ $word == -* ]]; then value=${values[$word]-}\n"
    "        elif [[ $operands == command ]]; then\n"
    "            declare -F _command_offset >/dev/null && _command_offset \"$i\"\n"
    "            return\n"
    "        else ((++count))\n"
    "        fi\n"
    "    done\n"
    "    [[ $value && $current == = ]] && current=\n"
    "    if [[ $value == FILE ]]; then return\n"
    "    elif [[ $value == TEXT ]]; then _sprof_offer -W ''\n"
    "    elif [[ $value ]]; then _sprof_offer -W \"$value\"\n"
    "    elif [[ $current == -* ]]; then _sprof_offer -W \"$options\"\n"
    "    elif [[ $operands == command && $current != */* ]]; then _sprof_offer -c\n"
    "    elif [[ $operands == name ]]; then _sprof_offer -W \"$names\"\n"
    "    elif [[ $operands == process ]] && ((count)); then _sprof_offer -W \"$actions\"\n"
    "    elif [[ $operands == process ]]; then _sprof_offer -W \"$(cd /proc && echo [0-9]*)\"\n"
    "    fi\n"
    "}\n"
    "_sprof_offer() {\n"
    "    compopt +o default 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen \"$@\" -- \"$current\")\n"
    "}\n"
    "complete -o default -F _sprof sprof\n";

static void print_bash_command(const struct command *command, FILE *out)
{
    static const char *const operands[] = {[OPERANDS_PROFILES] = "files",
                                           [OPERANDS_COMMAND] = "command",
                                           [OPERANDS_PROCESS] = "process",
                                           [OPERANDS_NAME] = "name"};
    g_autoptr(GArray) options = command_options(command);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *actions = as_words(command->actions);
    fprintf(out, "    %s)\n        values=(", command->name);
    for (const struct command_option *option = (void *)options->data; option->name; option++) {
        g_string_append_printf(names, " --%s", option->name);
        if (!option->argument)
            continue;
        g_autofree char *value = as_words(option_choices(option)
                                              ?: takes_path(option) ? "FILE"
                                                                    : "TEXT");
        fprintf(out, " [--%s]='%s'", option->name, value);
        if (option->letter)
            fprintf(out, " [-%c]='%s'", option->letter, value);
    }
    fprintf(out, " )\n        options='%s' operands=%s actions='%s' ;;\n", names->str + 1,
            operands[command->operands], actions);
}

static void print_bash(const char *names, FILE *out)
{
    fprintf(
        out,
        "_sprof() {\n"
        "    local current=${COMP_WORDS[COMP_CWORD]} names='%s' options operands actions\n"
        "    local -A values\n"
        "    if ((COMP_CWORD == 1)); then _sprof_offer -W \"$names --help --version\"; return; fi\n"
        "    case ${COMP_WORDS[1]} in\n",
        names);
    for (const struct command *const *command = commands; *command; command++)
        print_bash_command(*command, out);
    fputs(bash_body, out);
}

/* Prints one quoted word on a line of its own, continuing the line before. */
static void print_zsh_word(const char *text, FILE *out)
{
    g_autofree char *quoted = g_shell_quote(text);
    fprintf(out, " \\\n        %s", quoted);
}

static void print_zsh_option(const struct command_option *option, FILE *out)
{
    g_autoptr(GString) rest = g_string_new("[");
    for (const char *at = option->help; *at; at++)
        g_string_append_printf(rest, "%s%c", strchr("[]:\\", *at) ? "\\" : "", *at);
    g_string_append_c(rest, ']');
    g_autofree char *choices = as_words(option_choices(option));
    if (*choices)
        g_string_append_printf(rest, ":%s:(%s)", option->name, choices);
    else if (option->argument)
        g_string_append_printf(rest, ":%s:%s", option->name, takes_path(option) ? "_files" : " ");

    g_autofree char *long_form =
        g_strdup_printf("*--%s%s%s", option->name, option->argument ? "=" : "", rest->str);
    print_zsh_word(long_form, out);
    if (option->letter) {
        g_autofree char *short_form =
            g_strdup_printf("-%c%s%s", option->letter, option->argument ? "+" : "", rest->str);
        print_zsh_word(short_form, out);
    }
}

static void print_zsh_command(const struct command *command, FILE *out)
{
    static const char *const operands[] = {[OPERANDS_PROFILES] = "*:profile:_files",
                                           [OPERANDS_COMMAND] = "(-)*:::command:_normal",
                                           [OPERANDS_PROCESS] = "1:process:_pids",
                                           [OPERANDS_NAME] =
                                               "1:command:{_describe command summaries}"};
    g_autoptr(GArray) options = command_options(command);
    fprintf(out, "%s)\n    _arguments -S", command->name);
    for (const struct command_option *option = (void *)options->data; option->name; option++)
        print_zsh_option(option, out);
    print_zsh_word(operands[command->operands], out);
    g_autofree char *actions = as_words(command->actions);
    if (*actions)
        fprintf(out, " '2:action:(%s)'", actions);
    fputs(" ;;\n", out);
}

static void print_zsh(FILE *out)
{
    fputs("#compdef sprof\nlocal -a summaries=(", out);
    for (const struct command *const *command = commands; *command; command++) {
        g_autofree char *entry = g_strconcat((*command)->name, ":", (*command)->summary, NULL);
        print_zsh_word(entry, out);
    }
    fputs(")\nif ((CURRENT == 2)); then _describe command summaries; return; fi\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        print_zsh_command(*command, out);
    fputs("esac\n", out);
}

static void print_fish_command(const struct command *command, const char *names, FILE *out)
{
    g_autofree char *summary = g_shell_quote(command->summary);
    fprintf(out, "complete -c sprof -n __fish_use_subcommand -f -a %s -d %s\n", command->name,
            summary);
    g_autofree char *start = g_strdup_printf("complete -c sprof -n '__sprof_is %s'", command->name);
    g_autoptr(GString) with_value = g_string_new(NULL);
    g_autoptr(GArray) options = command_options(command);
    for (const struct command_option *option = (void *)options->data; option->name; option++) {
        g_autofree char *help = g_shell_quote(option->help);
        g_autofree char *choices = as_words(option_choices(option));
        fprintf(out, "%s -l %s -d %s", start, option->name, help);
        if (option->letter)
            fprintf(out, " -s %c", option->letter);
        if (option->argument)
            fprintf(out, takes_path(option) ? " -r -F" : " -x -a '%s'", choices);
        fputc('\n', out);
        if (option->argument)
            g_string_append_printf(with_value, " --%s", option->name);
        if (option->argument && option->letter)
            g_string_append_printf(with_value, " -%c", option->letter);
    }
    g_autofree char *actions = as_words(command->actions);
    if (command->operands == OPERANDS_COMMAND)
        fprintf(out, "%s -a '(__fish_complete_subcommand --fcs-skip=2%s)'\n", start,
                with_value->str);
    else if (command->operands == OPERANDS_PROCESS)
        fprintf(out, "%s -f -a '(__fish_complete_pids) %s'\n", start, actions);
    else if (command->operands == OPERANDS_NAME)
        fprintf(out, "%s -f -a '%s'\n", start, names);
}

static void print_fish(const char *names, FILE *out)
{
    fputs("function __sprof_is\n"
          "    set -l words (commandline -opc)\n"
          "    test \"$words[2]\" = $argv[1]\n"
          "end\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        print_fish_command(*command, names, out);
}

void completions_print(enum shell shell, FILE *out)
{
    g_autofree char *names = command_names();
    if (shell == SHELL_BASH)
        print_bash(names, out);
    else if (shell == SHELL_ZSH)
        print_zsh(out);
    else
        print_fish(names, out);
}
