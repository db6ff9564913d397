/* sprof compare: runs two command lines by turns, until it is clear which is faster. */
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/diff/answer.h"
#include "cli/diff/turns.h"
#include "cli/diff/wording.h"
#include "cli/run/child.h"
#include "cli/run/group_watch.h"
#include "cli/run/rival.h"
#include "profile/files/save.h"
#include "profile/merge.h"

#include <signal.h>

#define DEFAULT_NAME "sprof"

enum {
    DEFAULT_SECONDS = 30,
    FEWEST_PAIRS = 5, /* unless a time limit is given */
    MOST_PAIRS = 2000,
    /* A clear answer waits a little for the samples that say where the change is. */
    SAMPLES_WANTED = 1000,
    PATIENCE_PERCENT = 30, /* of the time limit */
    /* Commands that hardly use a CPU are given up after this long. */
    TRIAL_SECONDS = 3,
    FINISHING_PERCENT = 3, /* of the time limit: symbols, and the answer */
};

static struct settings settings;
static enum measure measure = MEASURE_TIME;
static struct answer_options answer = {.fail_above = -1};
static struct {
    const char *name;
    uint64_t time_limit_ns;
    bool every_run;
} given = {.name = DEFAULT_NAME};

enum outcome { GOES_ON, CLEAR, OUT_OF_TIME, INTERRUPTED, FAILED };

struct contest {
    struct rival rivals[SIDES];
    struct profile *profiles[SIDES];
    GArray *pairs; /* of struct run_pair */
    double sampled_ns, samples;
    gint64 start_us, first_pair_us;
};

static double seconds_since(gint64 start_us)
{
    return (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
}

static double sample_ns(const struct contest *contest)
{
    return contest->samples ? contest->sampled_ns / contest->samples : 0;
}

static void show_progress(const struct contest *contest)
{
    guint count = contest->pairs->len;
    g_autoptr(GString) text = g_string_new(count ? NULL : "Warming up");
    if (count)
        g_string_printf(text, "%u pair%s of runs in %.0f s", count, text_plural(count),
                        seconds_since(contest->start_us));
    if (count > 2 && contest->samples && measure == MEASURE_TIME) {
        struct change change =
            judge_pairs((struct run_pair *)contest->pairs->data, count, sample_ns(contest), 1);
        g_string_append_printf(text, ": %s, and noise is %.1f%%",
                               signed_percent(change_ns(&change), change.ns[BEFORE]).text,
                               100 * change.noise_ns / MAX(change.ns[BEFORE], 1));
    }
    if (!settings.quiet)
        progress_show(text->str);
}

/* Chance chooses which goes first, so that no rhythm of the machine's can favour one. A warm-up
 * fills the caches, and is not kept. */
static enum outcome run_pair(struct contest *contest, bool is_warm_up)
{
    g_autoptr(Profile) earlier = NULL;
    g_autoptr(Profile) later = NULL;
    struct profile **runs[SIDES] = {&earlier, &later};
    enum side side = !is_warm_up && g_random_boolean() ? AFTER : BEFORE;
    for (int turn = 0; turn < SIDES; turn++, side = other_side(side)) {
        *runs[side] = rival_run(&contest->rivals[side], answer.allow_failed);
        if (was_asked_to_end() || !*runs[side])
            return was_asked_to_end() ? INTERRUPTED : FAILED;
    }
    if (is_warm_up)
        return GOES_ON;
    struct run_pair pair;
    for (side = BEFORE; side < SIDES; side++) {
        g_autoptr(GError) error = NULL;
        struct profile_summary summary = profile_summarize_measure(*runs[side], measure);
        contest->sampled_ns += pair.ns[side] = (double)summary.weight;
        contest->samples += (double)summary.samples;
        if (!profile_merge(contest->profiles[side], *runs[side], &error)) {
            fail_with(error);
            return FAILED;
        }
    }
    g_array_append_val(contest->pairs, pair);
    return GOES_ON;
}

static bool has_samples(const struct contest *contest)
{
    return measure_is_heap(measure) || contest->samples >= contest->pairs->len / 4.0;
}

static enum outcome decide(const struct contest *contest)
{
    guint count = contest->pairs->len;
    double limit = given.time_limit_ns ? (double)given.time_limit_ns / 1e9 : DEFAULT_SECONDS;
    double elapsed = seconds_since(contest->start_us);
    if (measure_is_heap(measure) && count == FEWEST_PAIRS) /* no machine's noise to wait out */
        return CLEAR;
    if ((contest->samples >= SAMPLES_WANTED || elapsed > limit * PATIENCE_PERCENT / 100) &&
        pairs_are_enough((struct run_pair *)contest->pairs->data, count, sample_ns(contest),
                         answer.fail_above))
        return CLEAR;
    /* The next pair may take half as long again as the usual one. */
    double next = 1.5 * seconds_since(contest->first_pair_us) / count;
    bool has_time = elapsed + next < limit * (100 - FINISHING_PERCENT) / 100 &&
                    (has_samples(contest) || elapsed < TRIAL_SECONDS) && count < MOST_PAIRS;
    return has_time || count < (given.time_limit_ns ? 2 : FEWEST_PAIRS) ? GOES_ON : OUT_OF_TIME;
}

static enum outcome run_by_turns(struct contest *contest)
{
    contest->start_us = g_get_monotonic_time();
    show_progress(contest);
    enum outcome outcome = run_pair(contest, true);
    contest->first_pair_us = g_get_monotonic_time();
    while (outcome == GOES_ON && (outcome = run_pair(contest, false)) == GOES_ON) {
        show_progress(contest);
        outcome = decide(contest);
    }
    progress_end();
    group_watch_stop();
    return outcome;
}

static bool keep_profile(struct contest *contest, enum side side, char **path)
{
    g_autoptr(GError) error = NULL;
    profile_lay_out_runs(contest->profiles[side]);
    symbolize_with_progress(contest->profiles[side], LOAD_SOURCES);
    const char *output = contest->rivals[side].plan.output;
    g_autofree char *saved = profile_save(contest->profiles[side], output, &error);
    if (!saved)
        fail_with(error);
    else if (!g_str_equal(saved, output) || strchr(*path, '%'))
        *path = (char *)g_intern_string(saved);
    return saved;
}

static void say_why_it_ended(const struct contest *contest, enum outcome outcome)
{
    guint count = contest->pairs->len;
    const char *why = outcome == CLEAR         ? "the answer was clear"
                      : outcome == INTERRUPTED ? "interrupted"
                                               : "the time limit (--time-limit) was reached";
    if (!settings.quiet || outcome == INTERRUPTED)
        note("%s after %u pair%s of runs, in %.0f s", why, count, text_plural(count),
             seconds_since(contest->start_us));
}

static int conclude(struct contest *contest, enum outcome outcome, char *paths[SIDES],
                    const struct view_options *view)
{
    if (contest->pairs->len == 0)
        return outcome == FAILED ? STATUS_FAILED : fail("interrupted before any pair of runs");
    release_signals();
    bool kept = keep_profile(contest, BEFORE, &paths[BEFORE]);
    kept &= keep_profile(contest, AFTER, &paths[AFTER]);
    if (outcome == FAILED)
        return STATUS_FAILED;
    if (!has_samples(contest))
        return fail("the commands use too little CPU for samples: compare their waits with "
                    "--clock wall, or raise the rate with -F");
    say_why_it_ended(contest, outcome);
    struct view_options options = *view;
    options.keep_slow_runs = given.every_run;
    g_autoptr(Comparison) comparison = answer_prepare(contest->profiles, paths, &options, &answer);
    if (!comparison)
        return STATUS_FAILED;
    answer_print(comparison, paths, &options);
    return answer_judge(comparison, &answer)
               ?: kept && outcome != INTERRUPTED ? STATUS_OK
                                                 : STATUS_FAILED;
}

static int compare_main(const struct invocation *invocation)
{
    if (invocation->operand_count != SIDES)
        return wrong_call(&compare_command, "give two command lines, each in quotes, as in "
                                            "sprof compare './old input' './new input'");
    const char *measure_given = invocation->view->measure;
    if (measure_given && measure_find(measure_given, &measure) && measure != MEASURE_TIME &&
        !measure_is_heap(measure))
        return wrong_call(&compare_command, "for an event, record each command with 'sprof run "
                                            "--event', and use 'sprof diff'");
    settings.heap = measure_is_heap(measure);
    if (measure_given && measure == MEASURE_TIME)
        settings.clock = g_str_equal(measure_given, "wall") ? SAMPLING_WALL : SAMPLING_CPU;
    signal(SIGXFSZ, SIG_DFL); /* the commands would inherit what is set for a reader */
    hold_signals();
    g_autoptr(Profile) before = profile_create();
    g_autoptr(Profile) after = profile_create();
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct run_pair));
    static struct contest contest;
    contest = (struct contest){.profiles = {before, after}, .pairs = pairs};
    char *paths[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        g_autofree char *path =
            g_strconcat(given.name, side == BEFORE ? "-before.data" : "-after.data", NULL);
        settings.output = paths[side] = (char *)g_intern_string(path);
        int status = rival_prepare(&contest.rivals[side], invocation->operands[side], &settings,
                                   &compare_command);
        if (status != STATUS_OK)
            return status == STATUS_WRONG_CALL ? status : STATUS_FAILED;
        if (settings.heap && !contest.rivals[side].plan.settings.heap)
            return fail("there is no heap to compare for '%s'", invocation->operands[side]);
    }
    return conclude(&contest, run_by_turns(&contest), paths, invocation->view);
}

const struct command compare_command = {
    .name = "compare",
    .summary = "Run two commands by turns, and say which is faster and where",
    .synopsis = "'BEFORE' 'AFTER'",
    .description =
        "Runs two command lines by turns, after a warm-up, so that a drifting or busy machine "
        "treats both alike. It stops when the answer is clear or at the time limit, prints what "
        "'sprof diff' would, and keeps both profiles.\n"
        "The commands read from /dev/null, and their output is dropped. A line that needs a shell "
        "is given to sh. One that fails ends the comparison with status 1, and its last words are "
        "shown.\n" ABOUT_FAIL_ABOVE,
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            ANSWER_OPTIONS(&answer, &given.every_run),
            {"time-limit", 0, OPTION_DURATION, &given.time_limit_ns, "TIME",
             "Stop by then even if the answer is not clear (30s, or five pairs of runs)"},
            {"output", 'o', OPTION_PATH, &given.name, "NAME",
             "The profiles go to NAME-before.data and NAME-after.data (" DEFAULT_NAME ")"},
            {"rate", 'F', OPTION_SETTING, &settings, "HZ", "Samples a second, as for 'sprof run'"},
            {"clock", 0, OPTION_SETTING, &settings, "cpu|wall",
             "Compare time on a CPU (the default), or time spent blocked too"},
            {"quiet", 'q', OPTION_SETTING, &settings, NULL, "Show no progress"},
            {0},
        },
    .view_groups = ANSWER_VIEW_GROUPS,
    .settings = &settings,
    .examples =
        (const struct command_example[]){
            {"sprof compare './old input' './new input'", "See whether a change helped"},
            {"sprof compare --fail-above 3 main/bench branch/bench", "A check for CI"},
            {"sprof compare --measure peak ./old ./new", "See whether it needs less memory"},
            {0},
        },
    .main = compare_main,
};
