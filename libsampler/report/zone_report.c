#include "report/zone_report.h"

#include "format/zones.h"
#include "profile/compare.h"
#include "profile/summary.h"
#include "report/sheet.h"
#include "report/zone_amounts.h"
#include "view/selection.h"
#include "view/zone_summary.h"

#include <inttypes.h>
#include <string.h>

enum { NAME, COUNT, SUM, SELF, MEAN, STD, MIN, P50, P99, MAX, PID, TID, OWNER, START, DURATION };

static const struct sheet_column figure_columns[] = {
    {"count", CELL_COUNT, COUNT},  {"sum", CELL_DURATION, SUM},
    {"self", CELL_DURATION, SELF}, {"mean", CELL_ESTIMATE, MEAN},
    {"std", CELL_ESTIMATE, STD},   {"min", CELL_DURATION, MIN},
    {"p50", CELL_DURATION, P50},   {"p99", CELL_DURATION, P99},
    {"max", CELL_DURATION, MAX},   {0}};
static const struct sheet_column csv_figure_columns[] = {{"name", CELL_NAME, NAME},
                                                         {"count", CELL_COUNT, COUNT},
                                                         {"sum_ns", CELL_DURATION, SUM},
                                                         {"mean_ns", CELL_ESTIMATE, MEAN},
                                                         {"std_ns", CELL_ESTIMATE, STD},
                                                         {"min_ns", CELL_DURATION, MIN},
                                                         {"p50_ns", CELL_DURATION, P50},
                                                         {"p99_ns", CELL_DURATION, P99},
                                                         {"max_ns", CELL_DURATION, MAX},
                                                         {"self_ns", CELL_DURATION, SELF},
                                                         {0}};
static const struct sheet_column event_columns[] = {
    {"start", CELL_MOMENT, START}, {"duration", CELL_DURATION, DURATION}, {0}};
static const struct sheet_column csv_event_columns[] = {{"name", CELL_NAME, NAME},
                                                        {"start_ns", CELL_MOMENT, START},
                                                        {"duration_ns", CELL_DURATION, DURATION},
                                                        {0}};
static const struct sheet_column group_columns[][4] = {
    [BY_THREAD] = {{"pid", CELL_ID, PID}, {"tid", CELL_ID, TID}, {"thread", CELL_NAME, OWNER}},
    [BY_PROCESS] = {{"pid", CELL_ID, PID}, {"process", CELL_NAME, OWNER}},
};
static const struct sheet_column name_column[] = {{"zone", CELL_NAME, NAME}, {0}};

/* Of struct zone_summary, or of struct profile_zone_event. */
struct rows {
    const struct profile *profile;
    enum view_grouping by;
    GArray *items;
};

static void fill_group(const struct rows *rows, uint32_t group, union cell *cells)
{
    if (rows->by == BY_NOTHING)
        return;
    const struct profile_thread *thread =
        rows->by == BY_THREAD ? PROFILE_AT(rows->profile, thread, group) : NULL;
    const struct profile_process *process =
        PROFILE_AT(rows->profile, process, thread ? thread->process : group);
    cells[PID].whole = process->pid;
    cells[TID].whole = thread ? thread->tid : 0;
    cells[OWNER].name = thread ? thread->name : process->name;
}

static void fill_summary(const void *source, size_t row, union cell *cells)
{
    const struct rows *rows = source;
    const struct zone_summary *summary = &g_array_index(rows->items, struct zone_summary, row);
    cells[NAME].name = summary->name;
    cells[COUNT].whole = summary->count;
    cells[SUM].whole = summary->sum_ns;
    cells[SELF].whole = summary->self_ns;
    cells[MEAN].estimate = summary->mean_ns;
    cells[STD].estimate = summary->std_ns;
    cells[MIN].whole = summary->min_ns;
    cells[P50].whole = summary->p50_ns;
    cells[P99].whole = summary->p99_ns;
    cells[MAX].whole = summary->max_ns;
    fill_group(rows, summary->group, cells);
}

static void fill_event(const void *source, size_t row, union cell *cells)
{
    const struct rows *rows = source;
    const struct profile_zone_event *event =
        &g_array_index(rows->items, struct profile_zone_event, row);
    cells[NAME].name = PROFILE_AT(rows->profile, zone, event->zone)->name;
    cells[START].whole = event->start_ns;
    cells[DURATION].whole = event->duration_ns;
    fill_group(rows, event->thread, cells);
}

static unsigned add_columns(struct sheet_column *all, unsigned count,
                            const struct sheet_column *more)
{
    while (more->heading)
        all[count++] = *more++;
    return count;
}

static void print_rows(const struct rows *rows, const struct zone_report *report,
                       const struct text_style *style, FILE *out)
{
    bool lists_timings = zone_report_lists_timings(report);
    const struct sheet_column *figures = lists_timings
                                             ? (report->csv ? csv_event_columns : event_columns)
                                             : (report->csv ? csv_figure_columns : figure_columns);
    struct sheet_column columns[SHEET_MAX_CELLS];
    unsigned count =
        add_columns(columns, add_columns(columns, 0, figures), group_columns[rows->by]);
    if (!report->csv)
        count = add_columns(columns, count, name_column);
    struct sheet sheet = {columns, count, rows->items->len,
                          lists_timings ? fill_event : fill_summary, rows};
    struct text_style fitted = *style;
    fitted.width = report->view->width ?: style->width;
    if (report->csv)
        sheet_print_csv(&sheet, out);
    else if (sheet.row_count)
        sheet_print(&sheet, &fitted, out);
}

static int compare_self(const void *left, const void *right)
{
    const struct zone_summary *a = left, *b = right;
    return DESCENDING(a->self_ns, b->self_ns);
}

static int compare_names(const void *left, const void *right)
{
    const struct zone_summary *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static int compare_starts(const void *left, const void *right)
{
    const struct profile_zone_event *a = left, *b = right;
    return ASCENDING(a->start_ns, b->start_ns) ?: DESCENDING(a->duration_ns, b->duration_ns);
}

static int compare_durations(const void *left, const void *right)
{
    const struct profile_zone_event *a = left, *b = right;
    return DESCENDING(a->duration_ns, b->duration_ns) ?: ASCENDING(a->start_ns, b->start_ns);
}

static GArray *ordered_summaries(const struct profile *profile, const struct view_options *view)
{
    GArray *summaries = zone_summaries_in_view(profile, view);
    if (view->order == ORDER_SELF || view->order == ORDER_NAME)
        g_array_sort(summaries, view->order == ORDER_SELF ? compare_self : compare_names);
    return summaries;
}

static GArray *selected_events(const struct profile *profile, const struct zone_report *report)
{
    g_autoptr(GArray) selected = selected_zone_events(report->view, profile);
    GArray *events = g_array_new(false, false, sizeof(struct profile_zone_event));
    for (guint i = 0; i < selected->len; i++)
        g_array_append_vals(
            events, PROFILE_AT(profile, zone_event, g_array_index(selected, uint32_t, i)), 1);
    g_array_sort(events, report->slowest ? compare_durations : compare_starts);
    if (report->slowest)
        g_array_set_size(events, MIN(events->len, report->slowest));
    return events;
}

static bool has_unranked_timings(const GArray *summaries)
{
    for (guint i = 0; i < summaries->len; i++) {
        const struct zone_summary *summary = &g_array_index(summaries, struct zone_summary, i);
        if (summary->ranked < summary->count)
            return true;
    }
    return false;
}

/* Whether the histograms count more timings above the list's last than the list has. A bucket's
 * value is within 1% of its timings. */
static bool misses_slower_timings(const struct profile *profile, const struct zone_report *report,
                                  const GArray *shown)
{
    g_autofree bool *threads = selected_threads(report->view, profile);
    g_autofree bool *zones = selected_zones(report->view, profile);
    const struct profile_zone_event *listed = (const struct profile_zone_event *)shown->data;
    uint64_t last_ns = shown->len < report->slowest ? 0 : listed[shown->len - 1].duration_ns;
    uint64_t slower = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_total); i++) {
        const struct profile_zone_total *total = PROFILE_AT(profile, zone_total, i);
        if (!threads[total->thread] || !zones[total->zone])
            continue;
        if (total->max_ns > listed[0].duration_ns)
            return true;
        for (uint32_t at = 0; at < total->bucket_count; at++) {
            const struct zone_bucket *bucket =
                &g_array_index(profile->zone_buckets, struct zone_bucket, total->first_bucket + at);
            slower += bucket->value_ns > last_ns + last_ns / 100 ? bucket->count : 0;
        }
    }
    return slower > shown->len - (last_ns > 0);
}

static void print_slowest_notes(const struct profile *profile, const struct zone_report *report,
                                const GArray *shown, bool all_kept, FILE *notes)
{
    if (!all_kept && (report->view->has_time || misses_slower_timings(profile, report, shown)))
        fprintf(notes,
                "Some timings may be missing here. A long run keeps each zone's slowest %d, and "
                "none that was open at a rotation.\n",
                ZONE_SLOWEST_KEPT);
    const struct profile_zone_event *first = &g_array_index(shown, struct profile_zone_event, 0);
    if (!report->csv)
        fprintf(notes,
                "For the lines behind the first: sprof report --thread '^%d$' --time %" PRIu64
                "ns..%" PRIu64 "ns\n",
                PROFILE_AT(profile, thread, first->thread)->tid, first->start_ns,
                first->start_ns + MAX(first->duration_ns, 1));
}

static void print_notes(const struct profile *profile, const struct zone_report *report,
                        const GArray *shown, FILE *notes)
{
    struct profile_summary summary = profile_summarize(profile);
    uint64_t timings = summary.zone_timings, kept = PROFILE_COUNT(profile, zone_event);

    if (!timings && !summary.losses[LOSS_ZONES])
        fputs("No zone was timed. Put SPROF_ZONE(\"name\") in the code, and build it with "
              "-DSPROF_ENABLE_ZONES and -lsampler.\n",
              notes);
    else if (timings && !shown->len)
        fputs("No zone matches the options; leave some out to see more.\n", notes);
    if (report->slowest && shown->len)
        print_slowest_notes(profile, report, shown, kept >= timings, notes);
    else if (zone_report_lists_timings(report) && kept < timings)
        fprintf(notes,
                "%s of %s timings were kept singly: at most %s, of which the later half are those "
                "of %s or more, and each zone's slowest %d. The table counts all.\n",
                text_count(kept).text, text_count(timings).text, text_count(ZONE_EVENT_BUDGET).text,
                text_duration(ZONE_LONG_EVENT_NS).text, ZONE_SLOWEST_KEPT);
    if (summary.losses[LOSS_ZONES])
        fprintf(notes, "%s timings found no room, and are not counted. %s\n",
                text_count(summary.losses[LOSS_ZONES]).text,
                summary.full ? "Record with more disk space or a larger --max-size."
                             : "Use fewer distinct names, and no zones in signal handlers.");
    if (summary.full && !zone_report_lists_timings(report) && has_unranked_timings(shown))
        fputs("The recording was full, so p50 and p99 leave out some timings; raise --max-size.\n",
              notes);
}

static bool refuse(GError **error, const char *reason)
{
    g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, reason);
    return false;
}

static bool shows_time(const struct zone_report *report)
{
    enum measure measure;
    return !report->view->measure || !measure_find(report->view->measure, &measure) ||
           measure == MEASURE_TIME;
}

bool zone_report_check(const struct zone_report *report, GError **error)
{
    if (!shows_time(report) && zone_report_lists_timings(report))
        return refuse(error, "single timings have only times; leave out --measure");
    if (report->view->has_time && !zone_report_lists_timings(report))
        return refuse(error, "the table of zones covers the whole recording; "
                             "add --events to select single timings by --time");
    if (report->view->order == ORDER_SOURCE)
        return refuse(error, "zones have no source position; --sort them by total, self or name");
    if (report->view->order != ORDER_AUTO && report->slowest)
        return refuse(error, "--slowest lists the longest first; leave out --sort");
    if (report->view->order != ORDER_AUTO && report->events)
        return refuse(error, "--events are in order of time; leave out --sort");
    return true;
}

void zone_report_print(const struct profile *profile, const struct zone_report *report,
                       const struct text_style *style, FILE *out, FILE *notes)
{
    bool lists_timings = zone_report_lists_timings(report);
    g_autoptr(GArray) items =
        lists_timings ? selected_events(profile, report) : ordered_summaries(profile, report->view);
    struct rows rows = {profile, lists_timings ? BY_THREAD : report->view->by, items};
    if (shows_time(report))
        print_rows(&rows, report, style, out);
    else
        zone_amounts_print(profile, report, style, out);
    fflush(out);
    if (notes)
        print_notes(profile, report, items, notes);
}
