#include "cli/common/command.h"
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "report/zone_report.h"

static struct zone_report report;

static int zones_main(const struct invocation *invocation)
{
    report.view = invocation->view;
    g_autoptr(GError) error = NULL;
    if (!zone_report_check(&report, &error))
        return wrong_call(&zones_command, "%s", error->message);

    g_autoptr(Profile) profile =
        load_for_view(invocation->operands, invocation->operand_count,
                      (report.view->measure ? 0 : LOAD_NO_SYMBOLS) |
                          (zone_report_lists_timings(&report) ? LOAD_TIMELINE : 0),
                      report.view);
    if (!profile)
        return STATUS_FAILED;
    struct text_style style = text_style_of(stdout);
    zone_report_print(profile, &report, &style, report.csv ? stdout : paged_stdout(), stderr);
    return STATUS_OK;
}

const struct command zones_command = {
    .name = "zones",
    .summary = "Show how long each timed zone took",
    .synopsis = "[FILE...]",
    .description =
        "Prints a row for each name given to SPROF_ZONE, largest sum first. Self time is the sum "
        "less the zones inside. Count, sum, min and max are exact, and p50 and p99 are within 1%.\n"
        "To see which lines made a zone slow, use 'sprof report --zone NAME'.",
    .options =
        (const struct command_option[]){
            {"csv", 0, OPTION_FLAG, &report.csv, NULL, "Write CSV, with times in nanoseconds"},
            {"events", 0, OPTION_FLAG, &report.events, NULL,
             "List single timings, in order of time"},
            {"slowest", 0, OPTION_COUNT, &report.slowest, "N", "List the N longest single timings"},
            {0},
        },
    .view_groups = ZONE_REPORT_VIEW_OPTIONS,
    .examples =
        (const struct command_example[]){
            {"sprof zones", "The table of sprof.data"},
            {"sprof zones --by thread", "A row for each zone on each thread"},
            {"sprof zones --measure allocated", "The bytes that each zone allocates"},
            {"sprof zones --slowest 5 --zone '^request$'", "The five slowest requests"},
            {"sprof zones --events --csv --zone '^frame$'", "Every timing of frame and inside it"},
            {0},
        },
    .main = zones_main,
};
