/* The text of --help. */
#include "cli/common/terminal.h"
#include "cli/help/help.h"

#include <string.h>

enum { HELP_COLUMN = 30, NARROWEST = 60, WIDEST = 100 };

const struct command_example overview_examples[] = {
    {"sprof run ./app input.txt", "Profile a program, best built with -O2 -g, and see its tree"},
    {"sprof annotate", "See the source, with a percentage on each line"},
    {"sprof diff", "After a fix and another run, see what changed"},
    {0},
};

/* Prints words from `column` on, and goes on at `indent` in further lines. */
static void print_wrapped(const char *text, int column, int indent, FILE *out)
{
    int width = CLAMP(terminal_of(stdout).width ?: WIDEST, NARROWEST, WIDEST);
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    for (char **word = words; *word; word++) {
        if (word != words && column + 1 + (int)strlen(*word) > width)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else if (word != words)
            column += fprintf(out, " ");
        column += fprintf(out, "%s", *word);
    }
    fputc('\n', out);
}

static void print_entry(const char *term, const char *meaning, int indent, FILE *out)
{
    int column = fprintf(out, "  %s", term);
    if (column + 2 > indent) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", indent - column, "");
    print_wrapped(meaning, indent, indent, out);
}

static void print_examples(const struct command_example *examples, FILE *out)
{
    fputs("\nExamples:\n", out);
    for (; examples && examples->call; examples++) {
        fprintf(out, "  %s\n      ", examples->call);
        print_wrapped(examples->meaning, 6, 6, out);
    }
}

static void print_options(const struct command *command, FILE *out)
{
    g_autoptr(GArray) options = command_options(command);
    fputs("Options:\n", out);
    for (const struct command_option *option = (void *)options->data; option->name; option++) {
        char letter[] = {'-', option->letter, ',', '\0'};
        g_autofree char *term =
            g_strdup_printf("%3s --%s%s%s", option->letter ? letter : "", option->name,
                            option->argument ? " " : "", option->argument ?: "");
        print_entry(term, option->help, HELP_COLUMN, out);
        if (option->kind == OPTION_HELP && option[1].name)
            fputs("\nView options (RE is a POSIX extended regular expression):\n", out);
    }
}

static void print_overview(FILE *out)
{
    print_wrapped("sprof: " SPROF_SUMMARY, 0, 0, out);
    fputs("\nUsage: sprof COMMAND [OPTIONS] [ARG...]\n\nCommands:\n", out);
    for (const struct command *const *command = commands; *command; command++)
        print_entry((*command)->name, (*command)->summary, 12, out);
    print_examples(overview_examples, out);
    fputs("\n'sprof COMMAND --help' explains a command; 'sprof --version' gives the version.\n",
          out);
}

void help_print(const struct command *command, FILE *out)
{
    if (!command) {
        print_overview(out);
        return;
    }
    fprintf(out, "Usage: sprof %s [OPTIONS] %s\n\n", command->name, command->synopsis);
    g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n", 0);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        if (!**paragraph)
            continue;
        print_wrapped(*paragraph, 0, 0, out);
        fputc('\n', out);
    }
    print_options(command, out);
    print_examples(command->examples, out);
}
