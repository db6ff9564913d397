/* The man pages, in roff. */
#include "cli/help/help.h"

/* Prints plain text as one line of roff that reads, and copies, as it was written. */
static void print_line(const char *text, FILE *out)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",  ['|'] = "|\\:"};
    if (*text == '.')
        fputs("\\&", out);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character >= G_N_ELEMENTS(escapes))
            fprintf(out, "\\[u%04X]", character);
        else if (escapes[character])
            fputs(escapes[character], out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void print_entry(const char *term, const char *meaning, FILE *out)
{
    g_autofree char *sentence = g_strconcat(meaning, ".", NULL);
    fputs(".TP\n.B\n", out);
    print_line(term, out);
    print_line(sentence, out);
}

static void print_paragraphs(const char *heading, const char *text, FILE *out)
{
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n", 0);
    fprintf(out, ".SH %s\n", heading);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        if (!**paragraph)
            continue;
        if (paragraph != paragraphs)
            fputs(".PP\n", out);
        print_line(*paragraph, out);
    }
}

static void print_head(const char *page, const char *summary, const char *synopsis, FILE *out)
{
    g_autofree char *title = g_ascii_strup(page, -1);
    fprintf(out, ".TH %s 1 \"\" \"sprof " SPROF_VERSION_TEXT "\" \"sprof manual\"\n.nh\n.ad l\n",
            title);
    fprintf(out, ".SH NAME\n%s \\- ", page);
    print_line(summary, out);
    print_paragraphs("SYNOPSIS", synopsis, out);
}

static void print_examples(const struct command_example *examples, FILE *out)
{
    fputs(".SH EXAMPLES\n", out);
    for (; examples && examples->call; examples++)
        print_entry(examples->call, examples->meaning, out);
}

static void print_options(const struct command *command, FILE *out)
{
    g_autoptr(GArray) options = command_options(command);
    fputs(".SH OPTIONS\n", out);
    for (const struct command_option *option = (void *)options->data; option->name; option++) {
        char letter[] = {'-', option->letter, ',', ' ', '\0'};
        g_autofree char *term = g_strconcat(option->letter ? letter : "", "--", option->name,
                                            option->argument ? " " : "", option->argument, NULL);
        print_entry(term, option->help, out);
        if (option->kind == OPTION_HELP && option[1].name)
            print_paragraphs("VIEW OPTIONS", "RE is a POSIX extended regular expression.", out);
    }
}

static void print_overview(FILE *out)
{
    print_head("sprof", SPROF_SUMMARY, "sprof COMMAND [OPTIONS] [ARG...]", out);
    print_paragraphs(
        "DESCRIPTION",
        "sprof is a sampling profiler for native Linux programs. It needs no privileges "
        "and no frame pointers, and shows time by source line, with library frames "
        "folded into the lines that call them.\n"
        "glibc has an unrelated tool of the same name, for LD_PROFILE data.",
        out);
    fputs(".SH COMMANDS\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        g_autofree char *page = g_strdup_printf("sprof-%s(1)", (*command)->name);
        print_entry(page, (*command)->summary, out);
    }
    fputs(".SH ENVIRONMENT\n", out);
    print_entry("NO_COLOR", "Turns colour off", out);
    print_entry("COLUMNS", "The width to fit", out);
    print_entry("SPROF_PAGER, PAGER", "Shows long output on a terminal; empty for no pager", out);
    print_entry("SPROF_DEBUG_PATH", "More folders like /usr/lib/debug, parted by colons", out);
    print_entry("DEBUGINFOD_URLS", "Servers to ask for debug data that is not on this machine",
                out);
    print_paragraphs("EXIT STATUS",
                     "0 for success, 1 for a failure, 2 for a wrong call. sprof run ends as its "
                     "command did, and sprof diff --fail-above gives 3 for a regression.",
                     out);
    print_examples(overview_examples, out);
}

void manual_print(const struct command *command, FILE *out)
{
    if (!command) {
        print_overview(out);
        return;
    }
    g_autofree char *page = g_strconcat("sprof-", command->name, NULL);
    g_autofree char *synopsis =
        g_strdup_printf("sprof %s [OPTIONS] %s", command->name, command->synopsis);
    print_head(page, command->summary, synopsis, out);
    print_paragraphs("DESCRIPTION", command->description, out);
    print_options(command, out);
    print_examples(command->examples, out);
    fputs(".SH SEE ALSO\n.BR sprof (1)\n", out);
}
