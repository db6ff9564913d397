#include "cli/page/data.h"

#include "cli/diff/wording.h"
#include "cli/export/labels.h"
#include "cli/page/column.h"
#include "cli/page/stacks.h"
#include "cli/page/tasks.h"
#include "cli/page/timeline.h"
#include "cli/page/verdicts.h"
#include "cli/page/zones.h"
#include "report/heading.h"
#include "report/heap_report.h"
#include "report/remedies.h"
#include "view/text.h"

#include <math.h>

/* Standard deviations are written in thousandths. */
enum { DEVIATION_SCALE = 1000 };

struct trace_columns {
    struct column threads, zones, states, modes, sides, samples, weights, deviations;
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
    json_put_text(json, "measure", view_measure_name(first));
    json_put_text(json, "code", first->folded ? "mine" : "all");
    if (given->granularity == GRANULARITY_FUNCTION)
        json_put_text(json, "by", "function");
    if (given->recursion != RECURSION_AUTO)
        json_put_text(json, "recursion", given->recursion == RECURSION_FOLD ? "fold" : "keep");
    if (given->keep_idle)
        json_put_text(json, "idle", "1");
    if (first->total.samples == 0 && PROFILE_COUNT(first->profile, zone_total))
        json_put_text(json, "tab", "zones");
    else if (given->layout == LAYOUT_LOCKS)
        json_put_text(json, "tab", "locks");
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

static void add_trace(struct trace_columns *columns, const struct view *view, uint32_t source,
                      struct amount amount)
{
    const struct profile_trace *trace = PROFILE_AT(view->profile, trace, source);
    column_add(&columns->states, view_is_wall(view) ? trace->state : STATE_RUNNING);
    if (view->measure == MEASURE_TIME)
        column_add(&columns->modes, trace->mode);
    column_add(&columns->samples, amount.samples);
    column_add(&columns->weights, amount.weight);
}

/* A row for each of the profile's traces, empty unless it is selected. */
static void add_traces(struct trace_columns *columns, const struct view *view,
                       const uint32_t *thread_numbers)
{
    const struct profile *profile = view->profile;
    g_autofree struct amount *amounts = g_new0(struct amount, PROFILE_COUNT(profile, trace));
    copy_amounts(amounts, view);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        uint32_t thread = thread_numbers[trace->thread];
        add_trace(columns, view, i, amounts[i]);
        column_add(&columns->threads, thread == NO_INDEX ? 0 : thread);
        column_add(&columns->zones, optional_index(trace->zone));
        if (measure_is_heap(view->measure))
            column_add(&columns->deviations,
                       llround(MIN(DEVIATION_SCALE * sqrt(amounts[i].variance), 1e18)));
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
        add_trace(columns, first->sides[side].view, i, amounts[i]);
        column_add(&columns->sides, side);
    }
}

static void put_traces(json_stream *json, struct trace_columns *columns)
{
    json_open_object(json, "traces");
    column_put(json, "thread", &columns->threads);
    column_put(json, "zone", &columns->zones);
    column_put(json, "state", &columns->states);
    column_put(json, "mode", &columns->modes);
    column_put(json, "side", &columns->sides);
    column_put(json, "samples", &columns->samples);
    column_put(json, "weight", &columns->weights);
    column_put(json, "deviation", &columns->deviations);
    json_close(json);
}

/* What the weights are, and what they were narrowed to. */
static void put_measure(json_stream *json, const struct view *view)
{
    g_autofree char *filters = view_describe_filters(view);
    json_put_text(json, "name", view_measure_name(view));
    json_put_text(json, "unit", unit_name(view_unit(view)));
    json_put_text(json, "phrase", measure_phrase(view->measure, profile_clock(view->profile)));
    json_put_label(json, "filters", filters);
    json_open_array(json, "states");
    for (int state = 0; view_is_wall(view) && state < THREAD_STATES; state++)
        json_put_text(json, NULL, state_text(state));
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

static void put_profile_heading(json_stream *json, const struct view *view, bool has_untimed)
{
    bool of_heap = measure_is_heap(view->measure);
    struct profile_summary summary = profile_summarize_measure(view->profile, view->measure);
    if (of_heap) {
        g_autofree char *title = heap_list_title(view, true);
        json_put_text(json, "listTitle", title);
    }
    json_open_array(json, "facts");
    if (of_heap) {
        put_sentence(json,
                     heap_totals(view->profile, view->options, &(struct text_style){.utf8 = true}));
    } else {
        put_sentence(json, heading_totals(&summary));
        put_sentence(json, heading_usage(&summary));
    }
    json_close(json);
    json_open_array(json, "notes");
    put_sentence(json, heading_selection(view));
    put_remedies(json, view, "");
    put_sentence(json, describe_missing_timings(view->profile));
    if (has_untimed)
        json_put_text(json, NULL,
                      "Samples that were kept without their times follow the run's end.");
    json_close(json);
}

static void put_profile_measure(json_stream *json, struct view *view, enum recursion recursion,
                                const uint32_t *thread_numbers, struct listings *listings)
{
    struct trace_columns columns = {0};
    add_traces(&columns, view, thread_numbers);
    json_open_object(json, NULL);
    put_measure(json, view);
    put_traces(json, &columns);
    put_profile_heading(json, view, page_timeline_put(json, view, thread_numbers));
    json_open_array(json, "views");
    page_stacks_put(json, &(struct page_view){1, {view}, NULL}, recursion, listings);
    struct view_options options = other_options(view);
    g_autoptr(view) other = view_create(view->profile, &options);
    page_stacks_put(json, &(struct page_view){1, {other}, NULL}, recursion, listings);
    json_close(json);
    json_close(json);
}

void page_data_of_profile(json_stream *json, struct view *first, const struct view_options *given)
{
    const struct profile *profile = first->profile;
    g_autoptr(Listings) listings = listings_create();
    put_start(json, first, given);
    g_autofree uint32_t *thread_numbers = page_tasks_put(json, first);
    page_zones_put(json, first, thread_numbers);
    page_heap_put(json, first);
    json_open_array(json, "measures");
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct view_options options = *first->options;
        options.measure = measure_name(measure, profile_clock(profile));
        if (!view_options_fit(&options, profile, NULL))
            continue;
        g_autoptr(view) made = measure == first->measure ? NULL : view_create(profile, &options);
        put_profile_measure(json, made ?: first, given->recursion, thread_numbers, listings);
    }
    json_close(json);
    listings_put(json, "files", listings);
}

/* A part may grow while the whole shrinks, as when work moves into it. NULL without filters. */
static char *describe_whole(const struct comparison *comparison)
{
    const struct view *view = comparison->sides[AFTER].view;
    g_autofree char *filters = view_describe_filters(view);
    if (!*filters)
        return NULL;
    return g_strdup_printf(
        "Only what %s selects is compared. The whole program went from %s to %s.", filters,
        text_amount(view_unit(view), comparison->series[BEFORE].recorded_ns).text,
        text_amount(view_unit(view), comparison->series[AFTER].recorded_ns).text);
}

static void put_comparison_heading(json_stream *json, const struct comparison *comparison)
{
    json_open_array(json, "stateVerdicts");
    for (int state = 0; state < THREAD_STATES; state++)
        json_put_text(json, NULL, page_verdict(&comparison->states[state]));
    json_close(json);
    json_open_array(json, "facts");
    put_sentence(json, comparison_headline(comparison));
    json_close(json);
    json_open_array(json, "notes");
    put_sentence(json, describe_whole(comparison));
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
    json_put_bool(json, "compares", true);
    json_open_array(json, "measures");
    json_open_object(json, NULL);
    put_measure(json, after);
    put_comparison_heading(json, first);
    put_traces(json, &columns);
    json_open_array(json, "views");
    put_compared_stacks(json, first, given, listings);
    put_compared_stacks(json, other, given, listings);
    json_close(json);
    json_close(json);
    json_close(json);
    listings_put(json, "files", listings);
}
