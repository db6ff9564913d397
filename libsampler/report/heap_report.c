#include "report/heap_report.h"

#include "profile/summary.h"
#include "report/print.h"
#include "report/row_table.h"

struct heap_views {
    struct view_options options[MEASURES];
    struct view *of[MEASURES];
};
typedef struct heap_views heap_views;

static void heap_views_open(heap_views *views, const struct profile *profile,
                            const struct view_options *options)
{
    for (enum measure measure = MEASURE_ALLOCATED; measure <= MEASURE_LEAKED; measure++) {
        views->options[measure] = *options;
        views->options[measure].measure = measure_name(measure, SAMPLING_CPU);
        views->of[measure] = view_create(profile, &views->options[measure]);
    }
}

static void heap_views_clear(heap_views *views)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        view_destroy(views->of[measure]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(heap_views, heap_views_clear)

/* What a program holds before it has had the chance to clean up is no leak. */
static bool lacks_clean_up(const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, process); i++)
        if (PROFILE_AT(profile, process, i)->heap == HEAP_STILL_IN_USE)
            return true;
    return false;
}

static void append_total(GString *out, const struct view *view, const char *phrase,
                         const struct text_style *style)
{
    g_string_append_printf(out, "%s %s", text_amount(view_unit(view), view->total.weight).text,
                           phrase);
    struct figure error = text_error(amount_error(view->total), view->total.weight, style);
    if (*error.text)
        g_string_append_printf(out, " (%s)", error.text);
}

static bool has_several_peaks(const struct view *peak)
{
    uint32_t first = NO_INDEX;
    for (uint32_t i = 0; i < VIEW_COUNT(peak, trace); i++) {
        uint32_t process = PROFILE_AT(peak->profile, thread, view_source(peak, i)->thread)->process;
        if (first != NO_INDEX && process != first)
            return true;
        first = process;
    }
    return false;
}

static char *describe_totals(const heap_views *views, const struct text_style *style)
{
    const struct view *peak = views->of[MEASURE_PEAK];
    GString *text = g_string_new("Heap: ");
    append_total(text, views->of[MEASURE_ALLOCATED], "allocated", style);
    g_string_append(text, " in ");
    append_total(text, views->of[MEASURE_ALLOCATIONS],
                 views->of[MEASURE_ALLOCATIONS]->total.weight == 1 ? "call" : "calls", style);
    g_string_append(text, ", ");
    append_total(text, peak,
                 has_several_peaks(peak) ? "in the processes' peaks together" : "at the peak",
                 style);
    g_string_append(text, ", ");
    append_total(text, views->of[MEASURE_LEAKED],
                 lacks_clean_up(peak->profile) ? "still live" : "leaked", style);
    return g_string_free(text, false);
}

char *heap_totals(const struct profile *profile, const struct view_options *options,
                  const struct text_style *style)
{
    g_auto(heap_views) views = {0};
    heap_views_open(&views, profile, options);
    return describe_totals(&views, style);
}

static void print_precision(const struct profile *profile, const struct text_style *style,
                            FILE *out)
{
    uint64_t interval = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        interval = MAX(interval, PROFILE_AT(profile, run, i)->heap_interval);
    if (interval <= 1)
        return;
    g_autofree char *text = g_strdup_printf(
        "Sampled up to %s apart, so about that much may be missed; %s holds 19 times in 20.",
        text_bytes(interval).text, text_glyph(style, "±", "+-"));
    sentence_print(text, INK_DIM, style, out);
}

void heap_print_totals(const struct profile *profile, const struct view_options *options,
                       const struct text_style *style, FILE *out)
{
    g_autofree char *totals = heap_totals(profile, options, style);
    sentence_print(totals, INK_BOLD, style, out);
    print_precision(profile, style, out);
}

char *heap_list_title(const struct view *view, bool of_lines)
{
    static const char *const deeds[MEASURES] = {[MEASURE_ALLOCATED] = "allocate most",
                                                [MEASURE_ALLOCATIONS] = "allocate most often",
                                                [MEASURE_PEAK] = "hold the peak",
                                                [MEASURE_LEAKED] = "leak"};
    bool is_live = view->measure == MEASURE_LEAKED && lacks_clean_up(view->profile);
    return g_strconcat(of_lines ? "Lines" : "Functions", " that ",
                       is_live ? "hold what is still live" : deeds[view->measure], NULL);
}

static bool same_place(const struct view_frame *a, const struct view_frame *b)
{
    if (a->file && a->line)
        return a->file == b->file && a->line == b->line;
    return a->module == b->module && g_str_equal(a->full_name, b->full_name);
}

static struct row *row_at_place(const struct view *view, const GArray *rows,
                                const struct view_frame *place)
{
    for (uint32_t i = 0; i < rows->len; i++)
        if (same_place(VIEW_AT(view, frame, ROW_AT(rows, i)->frame), place))
            return ROW_AT(rows, i);
    return NULL;
}

static void count_calls(const struct view *bytes, GArray *rows, const struct view *calls)
{
    for (uint32_t i = 0; i < VIEW_COUNT(calls, trace); i++) {
        const struct view_trace *trace = VIEW_AT(calls, trace, i);
        uint32_t frame = VIEW_AT(calls, node, trace->node)->frame;
        struct row *row = row_at_place(bytes, rows, VIEW_AT(calls, frame, frame));
        if (row)
            row->allocations += trace->amount.weight;
    }
}

static void print_list(const struct view *view, const GArray *rows, struct sources *sources,
                       const struct text_style *style, FILE *out)
{
    if (rows->len) {
        hottest_print(view, rows, sources, style, out);
    } else if (view->total.weight && !view->options->has_floor) {
        g_autofree char *title = heap_list_title(view, true);
        g_autofree char *text = g_strconcat(
            title, ": none stands out from the error, which a smaller --heap-interval lowers.",
            NULL);
        fputc('\n', out);
        sentence_print(text, INK_DIM, style, out);
    }
}

void heap_print_summary(const struct profile *profile, const struct view_options *options,
                        const struct text_style *style, FILE *out)
{
    g_auto(heap_views) views = {0};
    heap_views_open(&views, profile, options);
    g_autofree char *totals = describe_totals(&views, style);
    sentence_print(totals, INK_BOLD, style, out);
    print_precision(profile, style, out);

    g_autoptr(Sources) sources = view_options_sources(options, profile);
    const struct view *bytes = views.of[MEASURE_ALLOCATED], *calls = views.of[MEASURE_ALLOCATIONS];
    g_autoptr(GArray) largest = hottest_rows(bytes);
    g_autoptr(GArray) busiest = hottest_rows(calls);
    count_calls(bytes, largest, calls);
    print_list(bytes, largest, sources, style, out);
    if (busiest->len &&
        !row_at_place(bytes, largest, VIEW_AT(calls, frame, ROW_AT(busiest, 0)->frame)))
        print_list(calls, busiest, sources, style, out);
    for (enum measure measure = MEASURE_PEAK; measure <= MEASURE_LEAKED; measure++) {
        g_autoptr(GArray) rows = hottest_rows(views.of[measure]);
        print_list(views.of[measure], rows, sources, style, out);
    }
}
