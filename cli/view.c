/* sprof view: the profile as one HTML page. */
#include "cli/common/command.h"
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/page/page.h"

static const char *output = "sprof.html";
static bool stays_closed;

static int view_main(const struct invocation *invocation)
{
    if (invocation->view->callers->len)
        return wrong_call(&view_command, "the page lists the callers of any function that you "
                                         "click; for --callers, use 'sprof report'");
    g_autoptr(Profile) profile = load_for_view(invocation->operands, invocation->operand_count,
                                               LOAD_TIMELINE, invocation->view);
    if (!profile)
        return STATUS_FAILED;
    return page_show_profile(profile, invocation->view, output, !stays_closed);
}

const struct command view_command = {
    .name = "view",
    .summary = "Explore a profile in a browser",
    .synopsis = "[FILE...]",
    .description =
        "Writes one HTML file with a flame graph, the tree and flat tables, a timeline of threads "
        "and zones, and your source with a percentage on each line. It needs no network, so it can "
        "be copied off a server or attached to a bug. It holds the sampled source lines and those "
        "around them, and only you can read the file until you share it.\n"
        "The page opens in $BROWSER, or on a desktop in the usual browser. Options that select "
        "samples decide what the page holds; the others decide how it starts.",
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            {"output", 'o', OPTION_PATH, &output, "FILE",
             "Where to write the page; by default sprof.html, and - is stdout"},
            {"no-open", 0, OPTION_FLAG, &stays_closed, NULL, "Only write the page"},
            {0},
        },
    .view_groups = VIEW_OPTION_LAYOUT | VIEW_OPTION_WHOSE | VIEW_OPTION_NAMES | VIEW_OPTION_SOURCE |
                   VIEW_OPTION_STACKS | VIEW_OPTION_SELECT | VIEW_OPTION_GROUP | VIEW_OPTION_MERGE |
                   VIEW_OPTION_IDLE | VIEW_OPTION_MEASURE,
    .examples =
        (const struct command_example[]){
            {"sprof view", "Open sprof.data in a browser"},
            {"sprof view --no-open -o slow-start.html --time ..2s",
             "A page of the first 2 s, to share"},
            {"sprof view --by process prof.0 prof.1", "Several ranks, side by side"},
            {0},
        },
    .main = view_main,
};
