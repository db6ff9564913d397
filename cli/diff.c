/* sprof diff: what changed between two profiles, and whether by more than noise. */
#include "cli/command.h"
#include "cli/diff/print.h"
#include "cli/diff/wording.h"
#include "cli/diff/zones.h"
#include "cli/loading.h"
#include "cli/messages.h"
#include "cli/page/page.h"
#include "cli/terminal.h"
#include "format/settings.h"
#include "profile/ending.h"
#include "report/print.h"
#include "report/remedies.h"

#include <signal.h>

enum { STATUS_REGRESSED = 3, MOST_CULPRITS = 5 };

#define DEFAULT_PAGE "sprof-diff.html"

static struct {
    double fail_above; /* negative unless given */
    bool every_run, allow_failed, html, no_open;
    const char *page;
} given = {.fail_above = -1};

static bool is_gate(void)
{
    return given.fail_above >= 0;
}

static bool exceeds_limit(const struct comparison *comparison, const struct change *change)
{
    return change->verdict == VERDICT_SLOWER &&
           100 * change_ns(change) > given.fail_above * comparison->total.ns[BEFORE];
}

static void name_culprit(const struct comparison *comparison, const char *name,
                         const struct change *change)
{
    note("%s grew by %s (%s of the earlier total), beyond noise and --fail-above %g", name,
         compared_amount(comparison, change_ns(change)).text,
         signed_percent(change_ns(change), comparison->total.ns[BEFORE]).text, given.fail_above);
}

static int judge(const struct comparison *comparison)
{
    unsigned culprits = exceeds_limit(comparison, &comparison->total);
    if (culprits)
        name_culprit(comparison, comparison_total_name(comparison), &comparison->total);
    g_autoptr(GPtrArray) ranked = comparison_ranked_functions(comparison);
    for (uint32_t i = 0; i < ranked->len; i++) {
        const struct compared_function *function = ranked->pdata[i];
        if (exceeds_limit(comparison, &function->own) && culprits++ < MOST_CULPRITS)
            name_culprit(comparison, function->name, &function->own);
    }
    if (culprits)
        return STATUS_REGRESSED;

    const struct change *total = &comparison->total;
    if (100 * change_ns(total) > given.fail_above * total->ns[BEFORE])
        note("%s grew by more than --fail-above %g, but not by more than noise: record both sides "
             "with more runs (--repeat) to tell",
             comparison_total_name(comparison), given.fail_above);
    return STATUS_OK;
}

/* A remedy that both sides need is given once. */
static void print_remedies(const struct comparison *comparison, char *const paths[SIDES],
                           const struct text_style *style, FILE *out)
{
    g_autoptr(GPtrArray) earlier = remedies_of(comparison->sides[BEFORE].view);
    g_autoptr(GPtrArray) later = remedies_of(comparison->sides[AFTER].view);
    GPtrArray *remedies[SIDES] = {earlier, later};
    struct text_style of_notes = *style;
    of_notes.colour &= out != stderr;
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (uint32_t i = 0; i < remedies[side]->len; i++) {
            const char *remedy = remedies[side]->pdata[i];
            bool of_both = g_ptr_array_find_with_equal_func(remedies[other_side(side)], remedy,
                                                            g_str_equal, NULL);
            g_autofree char *text = g_strconcat(of_both ? "Both" : paths[side], ": ", remedy, NULL);
            if (!of_both || side == BEFORE)
                sentence_print(text, INK_YELLOW, &of_notes, out);
        }
    }
}

static bool is_crash(struct run_ending ending)
{
    return ending.kind == ENDING_SIGNAL && ending.code != SIGINT && ending.code != SIGTERM;
}

/* A run that failed early looks fast. Two that end alike may be meant to, as grep or a service. */
static int check_endings(struct profile *const profiles[SIDES], char *const paths[SIDES])
{
    struct endings both[SIDES] = {profile_endings(profiles[BEFORE]),
                                  profile_endings(profiles[AFTER])};
    bool alike = same_ending(both[BEFORE].worst, both[AFTER].worst) && !both[BEFORE].differ &&
                 !both[AFTER].differ;
    enum side side = both[AFTER].failed && !both[BEFORE].differ ? AFTER : BEFORE;
    if (!both[side].failed || (alike && !(is_gate() && is_crash(both[side].worst))))
        return STATUS_OK;
    g_autofree char *text = endings_describe(profiles[side]);
    return fail("%s: %c%s, so its time says nothing of its speed: record it again, or give "
                "--allow-failed",
                paths[side], g_ascii_tolower(text[0]), text + 1);
}

static int check_profiles(struct profile *const profiles[SIDES], char *const paths[SIDES],
                          const struct view_options *options)
{
    if (!given.allow_failed && check_endings(profiles, paths) != STATUS_OK)
        return STATUS_FAILED;
    struct profile_summary summaries[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile_summary *summary = &summaries[side];
        summaries[side] = profile_summarize_measure(profiles[side],
                                                    view_options_measure(options, profiles[side]));
        if (!summary->samples && !measure_is_heap(summary->measure) &&
            !PROFILE_COUNT(profiles[side], zone_total))
            return fail("%s has no samples to compare: record it again, for a short program with "
                        "--min-samples 1000",
                        paths[side]);
        /* A part of a run would pass for a faster run. */
        if (is_gate() && (summary->cut_short || summary->live))
            return fail("%s is %s, so --fail-above cannot judge it: compare whole runs",
                        paths[side], summary->live ? "still being recorded" : "cut short");
    }
    if (summaries[BEFORE].measure != summaries[AFTER].measure)
        return fail("%s measures %s and %s measures %s: record both alike", paths[BEFORE],
                    measure_name(summaries[BEFORE].measure, summaries[BEFORE].clock), paths[AFTER],
                    measure_name(summaries[AFTER].measure, summaries[AFTER].clock));
    if (summaries[BEFORE].measure == MEASURE_TIME &&
        summaries[BEFORE].clock != summaries[AFTER].clock)
        return fail("%s was recorded with --clock %s and %s with --clock %s, so their times do not "
                    "compare: record both with one clock",
                    paths[BEFORE], clock_name(summaries[BEFORE].clock), paths[AFTER],
                    clock_name(summaries[AFTER].clock));
    return STATUS_OK;
}

/* A zone may be too short for any sample, and still have timings to compare. */
static bool is_empty(const struct comparison *comparison)
{
    const struct view *later = comparison->sides[AFTER].view;
    if (comparison->sides[BEFORE].view->total.samples || later->total.samples)
        return false;
    if (later->measure != MEASURE_TIME) /* that nothing leaked on either side is an answer */
        return later->recorded.samples > 0;
    g_autoptr(GArray) zones = compare_zones(comparison);
    return zones->len == 0 || (later->recorded.samples && !later->options->zones->len);
}

static int compare(struct profile *const profiles[SIDES], char *const paths[SIDES],
                   const struct view_options *options)
{
    g_autoptr(Comparison) comparison =
        comparison_create(profiles[BEFORE], profiles[AFTER], options);
    if (is_empty(comparison)) {
        g_autofree char *reason = view_why_empty(comparison->sides[AFTER].view);
        return fail("%s", reason);
    }
    if (g_strcmp0(given.page, "-") != 0) {
        struct text_style terminal = text_style_of(stdout);
        struct text_style style = report_style(options, &terminal);
        comparison_print(comparison, paths, &style, paged_stdout());
        fflush(stdout);
        print_remedies(comparison, paths, &style, paged_notes());
    }
    /* What is said from here on should follow the text, and not be hidden by a pager. */
    paged_finish();
    fflush(stdout);
    int status = given.html ? page_show_comparison(profiles[BEFORE], profiles[AFTER], options,
                                                   given.page ? given.page : DEFAULT_PAGE,
                                                   !given.no_open && !is_gate())
                            : STATUS_OK;
    int verdict = is_gate() ? judge(comparison) : STATUS_OK;
    return verdict ? verdict : status;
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
    status = check_profiles(profiles, paths, invocation->view);
    struct view_options options = *invocation->view;
    options.keep_slow_runs = given.every_run;
    return status != STATUS_OK ? status : compare(profiles, paths, &options);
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
        "Record both sides with 'sprof run --repeat 5' or more, so that the machine's noise is "
        "measured; with one run a side it is assumed to be 5%. A run that is far slower than the "
        "rest of its series is left out, and the output says so.\n"
        "With --fail-above the status is 3 if the total, or any function's own time, grew by more "
        "than PERCENT of the earlier total and by more than noise.",
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            {"fail-above", 0, OPTION_NUMBER, &given.fail_above, "PERCENT",
             "End with status 3 if the program became slower by more than this"},
            {"every-run", 0, OPTION_FLAG, &given.every_run, NULL,
             "Count even the runs that were far slower than the rest of their series"},
            {"allow-failed", 0, OPTION_FLAG, &given.allow_failed, NULL,
             "Compare even a run that failed with one that did not"},
            {"html", 0, OPTION_FLAG, &given.html, NULL,
             "Also write a page with a differential flame graph"},
            {"output", 'o', OPTION_PATH, &given.page, "FILE",
             "Where the page goes; by default " DEFAULT_PAGE},
            {"no-open", 0, OPTION_FLAG, &given.no_open, NULL, "Do not open the page in a browser"},
            {0},
        },
    .view_groups = VIEW_OPTION_WHOSE | VIEW_OPTION_NAMES | VIEW_OPTION_WIDTH | VIEW_OPTION_SOURCE |
                   VIEW_OPTION_STACKS | VIEW_OPTION_SELECT | VIEW_OPTION_MERGE | VIEW_OPTION_TRIM |
                   VIEW_OPTION_IDLE | VIEW_OPTION_MEASURE,
    .examples =
        (const struct command_example[]){
            {"sprof diff", "The last run against the one before it"},
            {"sprof diff --fail-above 5 main.data branch.data", "A check for CI"},
            {"sprof diff --root handle_request", "Only what one function does"},
            {"sprof diff --html -o change.html", "A differential flame graph"},
            {0},
        },
    .main = diff_main,
};
