#include "cli/diff/answer.h"

#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "cli/diff/callers.h"
#include "cli/diff/print.h"
#include "cli/diff/wording.h"
#include "cli/diff/zones.h"
#include "profile/ending.h"
#include "report/heap_advice.h"
#include "report/print.h"
#include "report/remedies.h"

#include <signal.h>

enum { STATUS_REGRESSED = 3, MOST_CULPRITS = 5 };

static bool exceeds(const struct comparison *comparison, const struct change *change, double limit)
{
    return 100 * change_ns(change) > limit * comparison->total.ns[BEFORE];
}

static bool is_culprit(const struct comparison *comparison, const struct change *change,
                       double limit)
{
    return change->verdict == VERDICT_SLOWER && exceeds(comparison, change, limit);
}

static void name_culprit(const struct comparison *comparison, const char *name,
                         const struct change *change, const GArray *calls, double limit)
{
    bool has_call = calls && calls->len;
    note("%s grew by %s (%s of the earlier total), beyond noise and --fail-above %g%s%s", name,
         compared_amount(comparison, change_ns(change)).text,
         signed_percent(change_ns(change), comparison->total.ns[BEFORE]).text, limit,
         has_call ? "; most of all when called from " : "",
         has_call ? g_array_index(calls, struct culprit_call, 0).path : "");
}

int answer_judge(const struct comparison *comparison, const struct answer_options *options)
{
    double limit = options->fail_above;
    if (limit < 0)
        return STATUS_OK;
    unsigned culprits = is_culprit(comparison, &comparison->total, limit);
    if (culprits)
        name_culprit(comparison, comparison_total_name(comparison), &comparison->total, NULL,
                     limit);
    g_autoptr(GPtrArray) ranked = comparison_ranked_functions(comparison);
    for (uint32_t i = 0; i < ranked->len; i++) {
        const struct compared_function *function = ranked->pdata[i];
        if (!is_culprit(comparison, &function->own, limit) || culprits++ >= MOST_CULPRITS)
            continue;
        g_autoptr(GArray) calls = find_culprit_calls(comparison, function, false);
        name_culprit(comparison, function->name, &function->own, calls, limit);
    }
    if (!culprits && exceeds(comparison, &comparison->total, limit))
        note("%s grew by more than --fail-above %g, but the machine alone may have done that: %s",
             comparison_total_name(comparison), limit,
             comparison->series[BEFORE].by_turns ? "a longer --time-limit may tell"
                                                 : "'sprof compare' can tell");
    return culprits ? STATUS_REGRESSED : STATUS_OK;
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
static int check_endings(struct profile *const profiles[SIDES], char *const paths[SIDES],
                         bool is_gate)
{
    struct endings both[SIDES] = {profile_endings(profiles[BEFORE]),
                                  profile_endings(profiles[AFTER])};
    bool alike = same_ending(both[BEFORE].worst, both[AFTER].worst) && !both[BEFORE].differ &&
                 !both[AFTER].differ;
    enum side side = both[AFTER].failed && !both[BEFORE].differ ? AFTER : BEFORE;
    if (!both[side].failed || (alike && !(is_gate && is_crash(both[side].worst))))
        return STATUS_OK;
    g_autofree char *text = endings_describe(profiles[side]);
    return fail("%s: %c%s, so its time says nothing of its speed: record it again, or give "
                "--allow-failed",
                paths[side], g_ascii_tolower(text[0]), text + 1);
}

static int check_profiles(struct profile *const profiles[SIDES], char *const paths[SIDES],
                          const struct view_options *options, bool is_gate)
{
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
        /* Memory that is not seen would pass for memory that is saved. */
        const char *unseen = measure_is_heap(summary->measure)
                                 ? program_with_unseen_allocator(profiles[side])
                                 : NULL;
        if (unseen && !program_with_unseen_allocator(profiles[other_side(side)]))
            return fail("in %s, %s has an allocator that cannot be seen, so the heaps do not "
                        "compare: build both with the system's",
                        paths[side], unseen);
        /* A part of a run would pass for a faster run. */
        if (is_gate &&
            (summary->cut_short || (summary->live && summary->measure != MEASURE_LEAKED)))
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

struct comparison *answer_prepare(struct profile *const profiles[SIDES], char *const paths[SIDES],
                                  const struct view_options *view,
                                  const struct answer_options *options)
{
    bool is_gate = options->fail_above >= 0;
    if ((!options->allow_failed && check_endings(profiles, paths, is_gate) != STATUS_OK) ||
        check_profiles(profiles, paths, view, is_gate) != STATUS_OK)
        return NULL;
    g_autoptr(Comparison) comparison = comparison_create(profiles[BEFORE], profiles[AFTER], view);
    if (!is_empty(comparison))
        return g_steal_pointer(&comparison);
    g_autofree char *reason = view_why_empty(comparison->sides[AFTER].view);
    fail("%s", reason);
    return NULL;
}

void answer_print(const struct comparison *comparison, char *const paths[SIDES],
                  const struct view_options *view)
{
    struct text_style terminal = text_style_of(stdout);
    struct text_style style = report_style(view, &terminal);
    comparison_print(comparison, paths, &style, paged_stdout());
    fflush(stdout);
    print_remedies(comparison, paths, &style, paged_notes());
    /* What is said from here on should follow the text, and not be hidden by a pager. */
    paged_finish();
    fflush(stdout);
}
