#include "report/report.h"

#include "report/heading.h"
#include "report/heap_report.h"
#include "report/label.h"
#include "report/locks.h"
#include "report/print.h"
#include "report/remedies.h"
#include "report/row_table.h"
#include "view/idle.h"
#include "view/patterns.h"

enum {
    LEAST_TITLE_WIDTH = 24,
    MOST_TITLE_WIDTH = 100,
    MOST_IDLE_POOLS = 3,
};

void report_print_totals(const struct view *view, const struct text_style *style, FILE *out)
{
    const struct profile *profile = view->profile;
    bool of_heap = measure_is_heap(view->measure);
    struct profile_summary summary =
        profile_summarize_measure(profile, of_heap ? profile_main_measure(profile) : view->measure);
    g_autofree char *title = heading_title(profile);
    g_autofree char *safe_title = text_safe(title, style->utf8);
    g_autofree char *totals = heading_totals(&summary);
    g_autofree char *usage = heading_usage(&summary);
    int room = CLAMP(style->width - 2 - text_width(totals), LEAST_TITLE_WIDTH, MOST_TITLE_WIDTH);
    g_autoptr(GString) line = g_string_new(NULL);
    /* The program's name says more than its folders, and those more than its arguments. */
    size_t program_length = strcspn(safe_title, " ");
    const char *slash =
        text_width(safe_title) > room ? memrchr(safe_title, '/', program_length) : NULL;
    text_append_cut(line, slash ? slash + 1 : safe_title, MIN(room, style->width - 1), style);
    g_string_append_printf(line, ": %s", totals);
    sentence_print(line->str, INK_BOLD, style, out);
    sentence_print(usage, INK_PLAIN, style, out);
    g_autofree char *resources = heading_resources(&summary);
    sentence_print(resources, INK_PLAIN, style, out);
    if (of_heap)
        heap_print_totals(profile, view->options, style, out);
}

void report_print_legend(const struct view *view, const struct text_style *style, FILE *out)
{
    g_autofree char *opened =
        view->opened
            ? g_strdup_printf(
                  "Nearly all is in one call of %s, so libraries are opened (--mine folds them).",
                  view->opened)
            : NULL;
    sentence_print(opened, INK_DIM, style, out);
    if (view->folded && !opened)
        sentence_print(
            "Library frames are folded into the lines that call them (--all shows them).", INK_DIM,
            style, out);
    if (view->unfolded)
        sentence_print("Most samples have no named frame of yours, so library frames are shown "
                       "unfolded (--mine folds them).",
                       INK_DIM, style, out);
    if (view->recursion != RECURSION_WHOLE)
        sentence_print(view->recursion == REPEATS_MERGED
                           ? "Levels of recursion are merged (--recursion keep shows each)."
                           : "Recursive cycles are cut out (--recursion keep shows them; --flat "
                             "has full totals).",
                       INK_DIM, style, out);
    if (view->options->layout == LAYOUT_INVERTED)
        sentence_print("Inverted: below each row are its callers.", INK_DIM, style, out);
}

void report_print_idle(const struct view *view, const GArray *pools, const struct text_style *style,
                       FILE *out)
{
    if (pools->len == 0)
        return;
    struct amount sum = {0};
    for (uint32_t i = 0; i < pools->len; i++)
        amount_add(&sum, g_array_index(pools, struct idle_pool, i).amount);
    g_autofree char *title =
        g_strdup_printf("Idle threads are left out of the rows and percentages: %s samples, %s "
                        "(--idle counts them).",
                        text_count(sum.samples).text, text_duration(sum.weight).text);
    fputc('\n', out);
    sentence_print(title, INK_DIM, style, out);
    g_autoptr(GString) line = g_string_new(NULL);
    for (uint32_t i = 0; i < MIN(pools->len, MOST_IDLE_POOLS); i++) {
        const struct idle_pool *pool = &g_array_index(pools, struct idle_pool, i);
        struct row row = {.frame = pool->frame, .attribution.self = pool->amount};
        row.attribution.state_ns[pool->state] = pool->amount.weight;
        if (pool->callee != NO_INDEX)
            row.attribution.callees[0].entered.name = attribution_name(view, pool->callee);
        g_string_printf(line, "%6u thread%-1s %8s  ", pool->threads, text_plural(pool->threads),
                        text_duration(pool->amount.weight).text);
        label_append(
            line,
            &(struct label){view, style, &row, VIEW_AT(view, frame, pool->frame)->name, false},
            style->width - (int)line->len);
        line_print(line, out);
    }
    if (pools->len > MOST_IDLE_POOLS)
        fprintf(out, "%6s %u more\n", text_glyph(style, "     …", "..."),
                pools->len - MOST_IDLE_POOLS);
}

static void print_remedies(const GPtrArray *remedies, const struct text_style *style, FILE *out,
                           FILE *notes)
{
    if (!notes || remedies->len == 0)
        return;
    /* The style is that of `out`; another stream may be a file. */
    struct text_style of_notes = *style;
    of_notes.colour &= notes == out;
    if (notes == out)
        fputc('\n', out);
    else
        fflush(out);
    for (uint32_t i = 0; i < remedies->len; i++)
        sentence_print(remedies->pdata[i], INK_YELLOW, &of_notes, notes);
}

void report_print_remedies(const struct view *view, const struct text_style *style, FILE *out,
                           FILE *notes)
{
    g_autoptr(GPtrArray) remedies = remedies_of(view);
    print_remedies(remedies, style, out, notes);
}

static void print_hottest(const struct view *view, const struct text_style *style, FILE *out)
{
    const struct view_options *options = view->options;
    if (options->layout == LAYOUT_CALLERS || granularity_is_place(options->granularity))
        return;
    g_autoptr(GArray) rows = hottest_rows(view);
    g_autoptr(Sources) sources = view_options_sources(options, view->profile);
    g_autoptr(GArray) functions = hottest_function_rows(view, rows);
    if (functions->len)
        hottest_print(view, functions, sources, style, out);
    if (rows->len)
        hottest_print(view, rows, sources, style, out);
}

static GArray *rows_of_layout(const struct view *view)
{
    static GArray *(*const layouts[])(const struct view *view) = {
        [LAYOUT_TREE] = tree_rows,
        [LAYOUT_FLAT] = flat_rows,
        [LAYOUT_INVERTED] = inverted_rows,
        [LAYOUT_CALLERS] = callers_rows,
    };
    return layouts[view->options->layout](view);
}

static struct view_options options_for_text(const struct view_options *given)
{
    struct view_options options = *given;
    bool is_tree = options.layout == LAYOUT_TREE || options.layout == LAYOUT_INVERTED;
    options.mark_incomplete = options.layout != LAYOUT_FLAT;
    /* The lists count a sample once anyway, and folding would cost the functions within a cycle
     * some of their time. */
    if (!is_tree)
        options.recursion = RECURSION_KEEP;
    return options;
}

static void print_no_match(const struct view *view, const struct text_style *style, FILE *notes)
{
    g_autofree char *patterns = patterns_text(view->options->callers);
    g_autofree char *text = g_strdup_printf("No sampled function matches --callers '%s'; 'sprof "
                                            "report --flat --all' lists the functions.",
                                            patterns);
    sentence_print(text, INK_PLAIN, style, notes);
}

static void print_legend_of_rows(const GArray *rows, const struct text_style *style, FILE *out)
{
    bool has_chains = false;
    for (uint32_t i = 0; i < rows->len; i++)
        has_chains |= ROW_AT(rows, i)->leads_to != NULL;
    g_autofree char *chains = g_strdup_printf(
        "f %s g is a chain of calls from f to g, and %s stands for calls with no row.",
        text_glyph(style, "›", ">"), text_glyph(style, "…", "..."));
    sentence_print(has_chains ? chains : NULL, INK_DIM, style, out);
    if (ROW_AT(rows, 0)->spread.known)
        sentence_print("min, mean and max compare the ranks' times; rank is the one with the max.",
                       INK_DIM, style, out);
}

/* Unless more is asked for, a profile with the heap in it gets the main lines of each measure. */
static bool wants_summary(const struct profile *profile, const struct view_options *options)
{
    return profile_measures(profile) & HEAP_MEASURES && !options->measure &&
           options->layout == LAYOUT_TREE && options->by == BY_NOTHING && !options->has_time &&
           !granularity_is_place(options->granularity);
}

static void print_summary(struct view *time, const struct text_style *style, FILE *out, FILE *notes)
{
    heap_print_summary(time->profile, time->options, style, out);
    g_array_unref(view_set_idle_aside(time));
    print_hottest(time, style, out);
    g_autofree char *names = measure_list(time->profile);
    g_autofree char *hint =
        g_strdup_printf("'sprof report --measure NAME' shows the tree of any of %s.", names);
    fputc('\n', out);
    sentence_print(hint, INK_DIM, style, out);

    struct view_options options = *time->options;
    options.measure = measure_name(MEASURE_ALLOCATED, SAMPLING_CPU);
    g_autoptr(view) allocated = view_create(time->profile, &options);
    g_autoptr(GPtrArray) remedies = remedies_of(time->total.samples ? time : allocated);
    g_autoptr(GPtrArray) of_heap = remedies_of(allocated);
    bool has_answer = allocated->total.samples || !allocated->recorded.samples;
    for (guint i = 0; has_answer && i < of_heap->len; i++)
        if (!g_ptr_array_find_with_equal_func(remedies, of_heap->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(remedies, g_strdup(of_heap->pdata[i]));
    print_remedies(remedies, style, out, notes);
}

bool report_print(const struct profile *profile, const struct view_options *options,
                  const struct text_style *style, FILE *out, FILE *notes)
{
    struct view_options for_text = options_for_text(options);
    struct text_style fitted = report_style(options, style);

    g_autoptr(GError) error = NULL;
    if (!view_options_fit(options, profile, &error)) {
        sentence_print(error->message, INK_PLAIN, &fitted, notes);
        return false;
    }
    g_autoptr(view) shown = view_create(profile, &for_text);
    report_print_totals(shown, &fitted, out);
    if (wants_summary(profile, options)) {
        print_summary(shown, &fitted, out, notes);
        return true;
    }
    if (shown->total.samples == 0) {
        report_print_remedies(shown, &fitted, out, notes);
        return measure_is_heap(shown->measure) && !shown->recorded.samples;
    }
    g_autoptr(GArray) idle_pools = view_set_idle_aside(shown);
    view_open_libraries(shown);
    if (for_text.recursion == RECURSION_AUTO)
        view_tidy_recursion(shown);
    g_autofree char *selection = heading_selection(shown);
    sentence_print(selection, INK_PLAIN, &fitted, out);
    if (options->layout == LAYOUT_LOCKS)
        return locks_print(shown, &fitted, out, notes);
    g_autoptr(GArray) rows = rows_of_layout(shown);
    if (rows->len == 0) {
        fflush(out);
        print_no_match(shown, &fitted, notes);
        return false;
    }
    report_print_legend(shown, &fitted, out);
    print_legend_of_rows(rows, &fitted, out);
    fputc('\n', out);
    row_table_print(shown, rows, &fitted, out);
    report_print_idle(shown, idle_pools, &fitted, out);
    locks_print_worst_holder(shown, &fitted, out);
    if (notes == out)
        report_print_remedies(shown, &fitted, out, notes);
    print_hottest(shown, &fitted, out);
    if (notes != out)
        report_print_remedies(shown, &fitted, out, notes);
    return true;
}
