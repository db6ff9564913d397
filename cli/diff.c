/* sprof diff: what changed between two profiles, and whether by more than noise. */
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/diff/answer.h"
#include "cli/page/page.h"
#include "format/settings.h"

#define DEFAULT_PAGE "sprof-diff.html"

static struct answer_options answer = {.fail_above = -1};
static struct {
    bool every_run, html, no_open;
    const char *page;
} given;

static int compare(struct profile *const profiles[SIDES], char *const paths[SIDES],
                   const struct view_options *options)
{
    g_autoptr(Comparison) comparison = answer_prepare(profiles, paths, options, &answer);
    if (!comparison)
        return STATUS_FAILED;
    if (g_strcmp0(given.page, "-") != 0)
        answer_print(comparison, paths, options);
    int status = given.html ? page_show_comparison(profiles[BEFORE], profiles[AFTER], options,
                                                   given.page ? given.page : DEFAULT_PAGE,
                                                   !given.no_open && answer.fail_above < 0)
                            : STATUS_OK;
    return answer_judge(comparison, &answer) ?: status;
}

static bool names_page(const char *path)
{
    return g_str_has_suffix(path, ".html") || g_str_has_suffix(path, ".htm");
}

static int read_operands(const struct invocation *invocation, char *paths[SIDES])
{
    int count = 0;
    for (char **operand = invocation->operands; *operand; operand++) {
        if (given.html && !given.page && names_page(*operand))
            given.page = *operand;
        else if (count++ < SIDES)
            paths[count - 1] = *operand;
    }
    if (count != 0 && count != SIDES)
        return wrong_call(&diff_command, "give two profiles, BEFORE and AFTER, or none%s",
                          count > SIDES ? "; 'sprof merge' makes one of several" : "");
    if (given.page && !given.html && !names_page(given.page))
        return wrong_call(&diff_command, "-o names the page that --html writes; the text goes to "
                                         "stdout");
    given.html |= given.page != NULL;
    if (count == 0 && g_file_test(paths[AFTER], G_FILE_TEST_EXISTS) &&
        !g_file_test(paths[BEFORE], G_FILE_TEST_EXISTS))
        return fail("there is no %s to compare with: change the program and use 'sprof run' again, "
                    "or name two profiles",
                    paths[BEFORE]);
    return STATUS_OK;
}

static int diff_main(const struct invocation *invocation)
{
    char *paths[SIDES] = {DEFAULT_OUTPUT ".old", DEFAULT_OUTPUT};
    int status = read_operands(invocation, paths);
    if (status != STATUS_OK)
        return status;
    g_autoptr(Profile) after = load_for_view(&paths[AFTER], 1, 0, invocation->view);
    g_autoptr(Profile) before =
        after ? load_for_view(&paths[BEFORE], 1, 0, invocation->view) : NULL;
    if (!before)
        return STATUS_FAILED;
    struct profile *profiles[SIDES] = {before, after};
    struct view_options options = *invocation->view;
    options.keep_slow_runs = given.every_run;
    return compare(profiles, paths, &options);
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between two profiles, and whether by more than noise",
    .synopsis = "[BEFORE AFTER]",
    .description =
        "Compares the time that one run takes: in all, in each function's own code and library "
        "calls, in the lines that changed, and in zones. By default it compares sprof.data.old "
        "with sprof.data, which are the last two runs. Functions are matched by name and lines by "
        "their text, so the old program and its source need not exist.\n"
        "A machine drifts between two recordings, so a small change in everything alike is called "
        "unclear; 'sprof compare' runs two commands by turns, and can tell. A run that failed is "
        "not judged against one that did not.\n" ABOUT_FAIL_ABOVE,
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            ANSWER_OPTIONS(&answer, &given.every_run),
            {"html", 0, OPTION_FLAG, &given.html, NULL,
             "Also write a page with a differential flame graph"},
            {"output", 'o', OPTION_PATH, &given.page, "FILE",
             "Where the page goes; by default " DEFAULT_PAGE},
            {"no-open", 0, OPTION_FLAG, &given.no_open, NULL, "Do not open the page in a browser"},
            {0},
        },
    .view_groups = ANSWER_VIEW_GROUPS,
    .examples =
        (const struct command_example[]){
            {"sprof diff", "The last run against the one before it"},
            {"sprof diff --fail-above 5 main.data branch.data", "Fail if the second is slower"},
            {"sprof diff --root handle_request", "Only what one function does"},
            {"sprof diff --html -o change.html", "A differential flame graph"},
            {0},
        },
    .main = diff_main,
};
