#include "cli/page/data.h"

#include "cli/diff/wording.h"
#include "cli/export/labels.h"
#include "cli/page/column.h"
#include "cli/page/stacks.h"
#include "cli/page/timeline.h"
#include "report/heading.h"
#include "report/remedies.h"
#include "view/text.h"

#include <math.h>

struct trace_columns {
    struct column threads, zones, parts, samples, weights;
};

struct view_options page_view_options(const struct view_options *given)
{
    struct view_options options = *given;
    options.recursion = RECURSION_KEEP;
    options.mark_incomplete = true;
    if (options.granularity == GRANULARITY_FUNCTION)
        options.granularity = GRANULARITY_LINE;
    return options;
}

static struct view_options other_options(const struct view *view)
{
    struct view_options options = *view->options;
    options.frames = view->folded ? FRAMES_ALL : FRAMES_MINE;
    return options;
}

static void put_start(json_stream *json, const struct view *first, const struct view_options *given)
{
    json_open_object(json, "start");
    json_put_text(json, "code", first->folded ? "mine" : "all");
    if (given->granularity == GRANULARITY_FUNCTION)
        json_put_text(json, "by", "function");
    if (given->recursion != RECURSION_AUTO)
        json_put_text(json, "recursion", given->recursion == RECURSION_FOLD ? "fold" : "keep");
    if (given->keep_idle)
        json_put_text(json, "idle", "1");
    if (first->total.samples == 0)
        json_put_text(json, "tab", "zones");
    else if (given->layout == LAYOUT_FLAT)
        json_put_text(json, "tab", "flat");
    if (given->layout == LAYOUT_INVERTED)
        json_put_text(json, "invert", "1");
    json_close(json);
}

/* Takes the text, which may be NULL. */
static void put_sentence(json_stream *json, char *text)
{
    if (text)
        json_put_label(json, NULL, text);
    g_free(text);
}

static void put_remedies(json_stream *json, const struct view *view, const char *prefix)
{
    g_autoptr(GPtrArray) remedies = remedies_of(view);
    for (guint i = 0; i < remedies->len; i++)
        put_sentence(json, g_strconcat(prefix, remedies->pdata[i], NULL));
}

static void copy_amounts(struct amount *of_source, const struct view *view)
{
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++)
        of_source[VIEW_AT(view, trace, i)->source] = VIEW_AT(view, trace, i)->amount;
}

static void add_trace(struct trace_columns *columns, uint32_t thread, uint32_t zone, unsigned part,
                      struct amount amount)
{
    column_add(&columns->threads, thread);
    column_add(&columns->zones, optional_index(zone));
    column_add(&columns->parts, part);
    column_add(&columns->samples, amount.samples);
    column_add(&columns->weights, amount.weight);
}

/* A row for each of the profile's traces, empty unless it is selected. */
static void add_timed_traces(struct trace_columns *columns, const struct timeline *timeline)
{
    const struct profile *profile = timeline->view->profile;
    g_autofree struct amount *amounts = g_new0(struct amount, PROFILE_COUNT(profile, trace));
    g_autofree uint32_t *track_of_thread = g_new0(uint32_t, PROFILE_COUNT(profile, thread));
    copy_amounts(amounts, timeline->view);
    for (guint i = 0; i < timeline->tracks->len; i++)
        track_of_thread[((struct track *)timeline->tracks->pdata[i])->thread] = i;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        add_trace(columns, track_of_thread[trace->thread], trace->zone,
                  view_is_wall(timeline->view) ? trace->state : STATE_RUNNING, amounts[i]);
    }
}

/* The same, for one run of one side. The two comparisons may have set different waits aside. */
static void add_compared_traces(struct trace_columns *columns, const struct comparison *first,
                                const struct comparison *other, enum side side)
{
    uint32_t count = PROFILE_COUNT(first->sides[side].view->profile, trace);
    g_autofree struct amount *amounts = g_new0(struct amount, count);
    copy_amounts(amounts, first->sides[side].view);
    copy_amounts(amounts, other->sides[side].view);
    for (uint32_t i = 0; i < count; i++) {
        amounts[i].weight = llround(comparison_per_run(first, side, amounts[i].weight));
        add_trace(columns, 0, NO_INDEX, side, amounts[i]);
    }
}

static void put_traces(json_stream *json, struct trace_columns *columns)
{
    json_open_object(json, "traces");
    column_put(json, "thread", &columns->threads);
    column_put(json, "zone", &columns->zones);
    column_put(json, "part", &columns->parts);
    column_put(json, "samples", &columns->samples);
    column_put(json, "weight", &columns->weights);
    json_close(json);
}

/* NULL if the timeline has them all. */
static char *describe_missing_timings(const struct profile *profile)
{
    uint64_t timings = profile_summarize(profile).zone_timings;
    uint64_t kept = PROFILE_COUNT(profile, zone_event);
    if (kept >= timings)
        return NULL;
    return g_strdup_printf(
        "The timeline has %s of the %s zone timings; the table of zones counts all.",
        text_count(kept).text, text_count(timings).text);
}

static void put_profile_heading(json_stream *json, const struct timeline *timeline)
{
    const struct view *view = timeline->view;
    struct profile_summary summary = profile_summarize(view->profile);
    json_put_text(json, "kind", clock_name(summary.clock));
    json_open_array(json, "parts");
    for (int state = 0; view_is_wall(view) && state < THREAD_STATES; state++)
        json_put_text(json, NULL, state_text(state));
    json_close(json);
    json_open_array(json, "facts");
    put_sentence(json, heading_totals(&summary));
    put_sentence(json, heading_usage(&summary));
    json_close(json);
    json_open_array(json, "notes");
    put_sentence(json, heading_selection(view));
    put_remedies(json, view, "");
    put_sentence(json, describe_missing_timings(view->profile));
    if (timeline->untimed->len)
        json_put_text(json, NULL,
                      "Samples that were kept without their times follow the run's end.");
    json_close(json);
}

static void put_samples(json_stream *json, const struct view *view)
{
    g_autoptr(Timeline) timeline = timeline_create(view);
    struct trace_columns columns = {0};
    add_timed_traces(&columns, timeline);
    put_profile_heading(json, timeline);
    put_traces(json, &columns);
    page_timeline_put(json, timeline);
    page_zone_summaries_put(json, view);
}

void page_data_of_profile(json_stream *json, struct view *first, const struct view_options *given)
{
    g_autoptr(Listings) listings = listings_create();
    put_start(json, first, given);
    put_samples(json, first);
    json_open_array(json, "views");
    page_stacks_put(json, &(struct page_view){1, {first}, NULL}, given->recursion, listings);
    struct view_options options = other_options(first);
    g_autoptr(view) other = view_create(first->profile, &options);
    page_stacks_put(json, &(struct page_view){1, {other}, NULL}, given->recursion, listings);
    json_close(json);
    listings_put(json, "files", listings);
}

static void put_comparison_heading(json_stream *json, const struct comparison *comparison)
{
    json_put_text(json, "kind", "comparison");
    json_put_literal(json, "parts", "[\"before\",\"after\"]");
    json_open_array(json, "facts");
    put_sentence(json, comparison_headline(comparison));
    json_close(json);
    json_open_array(json, "notes");
    put_sentence(json, comparison_caveat(comparison));
    if (comparison->idle_left_out)
        json_put_text(json, NULL, IDLE_LEFT_OUT);
    put_remedies(json, comparison->sides[BEFORE].view, "Before: ");
    put_remedies(json, comparison->sides[AFTER].view, "After: ");
    json_close(json);
}

static void put_compared_stacks(json_stream *json, const struct comparison *comparison,
                                const struct view_options *given, struct listings *listings)
{
    const struct compared_side *sides = comparison->sides;
    struct page_view view = {SIDES, {sides[BEFORE].view, sides[AFTER].view}, comparison};
    page_stacks_put(json, &view, given->recursion, listings);
}

void page_data_of_comparison(json_stream *json, const struct comparison *first,
                             const struct view_options *given)
{
    const struct view *before = first->sides[BEFORE].view, *after = first->sides[AFTER].view;
    g_autoptr(Listings) listings = listings_create();
    struct view_options options = other_options(before);
    g_autoptr(Comparison) other = comparison_create(before->profile, after->profile, &options);
    struct trace_columns columns = {0};
    add_compared_traces(&columns, first, other, BEFORE);
    add_compared_traces(&columns, first, other, AFTER);
    put_start(json, before, given);
    put_comparison_heading(json, first);
    put_traces(json, &columns);
    json_put_literal(json, "timeline", "null");
    json_put_literal(json, "zoneSummaries", "[]");
    json_open_array(json, "views");
    put_compared_stacks(json, first, given, listings);
    put_compared_stacks(json, other, given, listings);
    json_close(json);
    listings_put(json, "files", listings);
}
