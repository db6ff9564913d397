/* sprof report: the call tree, and its flat, inverted and callers forms. */
#include "report/report.h"

#include "cli/common/command.h"
#include "cli/common/loading.h"
#include "cli/common/terminal.h"

static int report_main(const struct invocation *invocation)
{
    struct profile *profile =
        load_for_view(invocation->operands, invocation->operand_count, 0, invocation->view);
    if (!profile)
        return STATUS_FAILED;
    struct text_style style = text_style_of(stdout);
    bool shown = report_print(profile, invocation->view, &style, paged_stdout(), paged_notes());
    profile_destroy(profile);
    return shown ? STATUS_OK : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show the file:line call tree, and the hottest lines",
    .synopsis = "[FILE...]",
    .description =
        "Shows where the time went, as a tree of your source lines. 'total' counts the samples in "
        "a line and all that it calls, 'self' those in its own code, and 'lib' those in library "
        "code that it called, which the arrow names. The default fits one screen: rows under 1% "
        "are summed up, and any floor that you give shows all the rows above it.\n"
        "An RE is matched against function names; one that ends "
        "like a file name, such as parse.c, parse.c:120 or libz.so, matches that place too.",
    .operands = OPERANDS_PROFILES,
    .view_groups = VIEW_OPTION_EVERY,
    .examples =
        (const struct command_example[]){
            {"sprof report", "The tree of sprof.data"},
            {"sprof report --flat", "Lines by their own time, whoever called them"},
            {"sprof report --callers malloc", "Which of your lines allocate"},
            {"sprof report --root handle_request --time 10s..", "One function, after warming up"},
            {"sprof report --all --min-percent 0", "Every row, however small"},
            {0},
        },
    .main = report_main,
};
