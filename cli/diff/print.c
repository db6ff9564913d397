#include "cli/diff/print.h"

#include "cli/diff/callers.h"
#include "cli/diff/matching.h"
#include "cli/diff/wording.h"
#include "cli/diff/zones.h"
#include "report/heading.h"
#include "report/label.h"
#include "report/print.h"
#include "view/costs.h"
#include "view/distinct_names.h"
#include "view/names/paths.h"

#include <math.h>

enum {
    CELL_WIDTH = 9,
    FIGURES_WIDTH = 4 * CELL_WIDTH,
    VERDICT_WIDTH = 6,
    LEAST_TEXT_WIDTH = 12,
    MOST_CHANGED_FUNCTIONS = 16,
    MOST_FUNCTIONS_WITH_NOISE = 10,
    MOST_LINES = 4, /* of one function */
    MOST_ZONES = 12,
};

struct printer {
    const struct comparison *comparison;
    struct text_style style; /* whose width is never 0 */
    FILE *out;
    GString *row;
    struct attribution *attributions[SIDES]; /* for each compared line */
};

static const struct view *view_of(const struct printer *printer, enum side side)
{
    return printer->comparison->sides[side].view;
}

/* Rows are shown as they are now, if they still are. */
static enum side side_to_show(const uint32_t frame[SIDES], const struct change *own)
{
    return frame[AFTER] != NO_INDEX && (own->ns[AFTER] > 0 || frame[BEFORE] == NO_INDEX) ? AFTER
                                                                                         : BEFORE;
}

static int room_left(const struct printer *printer)
{
    return printer->style.width - text_width(printer->row->str);
}

static void append_rest(const struct printer *printer, const char *text, enum ink ink)
{
    g_autofree char *safe = text_safe(text, printer->style.utf8);
    g_autoptr(GString) cut = g_string_new(NULL);
    text_append_cut(cut, safe, MAX(room_left(printer), LEAST_TEXT_WIDTH), &printer->style);
    text_append_inked(printer->row, cut->str, ink, &printer->style);
}

static void append_cell(const struct printer *printer, const char *text, enum ink ink)
{
    /* "-48.8 MiB" would fill a cell. */
    int width = CELL_WIDTH + (measure_unit(comparison_measure(printer->comparison)) != UNIT_NS) * 2;
    text_append_left(printer->row, "", MAX(width - (int)strlen(text), 1));
    text_append_inked(printer->row, text, ink, &printer->style);
}

static enum ink ink_of(enum verdict verdict)
{
    return verdict == VERDICT_FASTER ? INK_GREEN : verdict == VERDICT_SLOWER ? INK_RED : INK_DIM;
}

static void append_figures(const struct printer *printer, const struct change *change,
                           double base_ns, enum ink ink)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        append_cell(printer,
                    change->ns[side] > 0
                        ? compared_amount(printer->comparison, change->ns[side]).text
                        : "-",
                    INK_PLAIN);
    append_cell(printer, signed_amount(printer->comparison, change_ns(change)).text, ink);
    append_cell(printer, signed_percent(change_ns(change), base_ns).text, ink);
    g_string_append(printer->row, "  ");
}

static void append_judged(const struct printer *printer, const struct change *change,
                          double base_ns)
{
    const char *word = verdict_text(printer->comparison, change);
    append_figures(printer, change, base_ns, ink_of(change->verdict));
    text_append_inked(printer->row, word, ink_of(change->verdict), &printer->style);
    text_append_left(printer->row, "", VERDICT_WIDTH + 2 - strlen(word));
}

static void print_column_heads(const struct printer *printer, const char *percent,
                               const char *title)
{
    fputc('\n', printer->out);
    const char *const heads[] = {"before", "after", "change", percent};
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++)
        append_cell(printer, heads[i], INK_BOLD);
    g_string_append(printer->row, "  ");
    append_rest(printer, title, INK_BOLD);
    line_print(printer->row, printer->out);
}

static void print_side(const struct printer *printer, enum side side, const char *path)
{
    const struct compared_side *at = &printer->comparison->sides[side];
    const struct series *series = &printer->comparison->series[side];
    uint32_t runs = series->runs + series->slow_runs;
    g_autofree char *kept =
        series->slow_runs ? g_strconcat(text_count(series->runs).text, " of ", NULL) : NULL;
    uint32_t threads = MAX(1, (at->summary.sampled_threads + runs / 2) / runs);
    g_autofree char *title = heading_title(at->view->profile);
    g_autofree char *text = g_strdup_printf(
        "%-6s  %s: %s%s run%s, %s thread%s, %s sample%s of %s", side == BEFORE ? "before" : "after",
        path, kept ?: "", text_count(runs).text, text_plural(runs), text_count(threads).text,
        text_plural(threads), text_count(at->view->total.samples).text,
        text_plural(at->view->total.samples), title);
    append_rest(printer, text, INK_PLAIN);
    line_print(printer->row, printer->out);
}

static void print_total(const struct printer *printer, const struct change *change, double base_ns,
                        const char *name)
{
    append_judged(printer, change, base_ns);
    append_rest(printer, name, INK_PLAIN);
    line_print(printer->row, printer->out);
}

static void print_totals(const struct printer *printer)
{
    const struct comparison *comparison = printer->comparison;
    double base_ns = comparison->total.ns[BEFORE];
    g_autofree char *filters = view_describe_filters(view_of(printer, AFTER));
    g_autofree char *name =
        g_strconcat(comparison_total_name(comparison), *filters ? " of " : "", filters, NULL);
    print_column_heads(printer, "%", "Totals for one run");
    print_total(printer, &comparison->total, base_ns, name);
    for (int state = 0; view_is_wall(view_of(printer, AFTER)) && state < THREAD_STATES; state++) {
        const struct change *change = &comparison->states[state];
        g_autofree char *indented = g_strconcat("  ", state_text(state), NULL);
        if (change->ns[BEFORE] > 0 || change->ns[AFTER] > 0)
            print_total(printer, change, base_ns, indented);
    }
    if (comparison_measure(comparison) == MEASURE_TIME)
        print_total(printer, &comparison->wall, comparison->wall.ns[BEFORE],
                    *filters ? "wall time of the whole run" : "wall time");
}

static void print_line(const struct printer *printer, uint32_t index)
{
    const struct comparison *comparison = printer->comparison;
    const struct compared_line *line = COMPARED_AT(comparison, line, index);
    enum side side = side_to_show(line->frame, &line->own);
    const struct view_frame *frame = VIEW_AT(view_of(printer, side), frame, line->frame[side]);
    append_figures(printer, &line->own, comparison->total.ns[BEFORE], INK_PLAIN);
    g_string_append(printer->row, side == BEFORE ? "  was " : "  ");
    text_append_safe(printer->row, path_basename(frame->file), printer->style.utf8);
    g_string_append_printf(printer->row, ":%u  ", frame->line);

    /* The reason that matters is that of the side where the time was spent. */
    const struct attribution *attribution =
        &printer->attributions[change_ns(&line->own) > 0 ? AFTER : BEFORE][index];
    g_autofree char *reason =
        attribution_describe(attribution, printer->style.width - 8, &printer->style);
    const char *source = source_text_of(comparison, side, line->frame[side]);
    g_autofree char *text = g_strstrip(text_safe(source ? source : "", printer->style.utf8));
    if (text_width(text) > room_left(printer)) {
        line_print(printer->row, printer->out);
        text_append_left(printer->row, "", 8);
    }
    append_rest(printer, text, INK_PLAIN);
    if (*reason && room_left(printer) < text_width(reason) + 2) {
        line_print(printer->row, printer->out);
        text_append_left(printer->row, "", 6);
    }
    g_string_append(printer->row, "  ");
    text_append_inked(printer->row, reason, INK_CYAN, &printer->style);
    line_print(printer->row, printer->out);
}

static int compare_lines(const void *left, const void *right, void *comparison)
{
    const struct comparison *in = comparison;
    return change_order(&COMPARED_AT(in, line, *(const uint32_t *)left)->own,
                        &COMPARED_AT(in, line, *(const uint32_t *)right)->own);
}

/* A line tells of its function's change if it has a fair part of it, or replaces one that does. */
static bool is_telling(const struct compared_line *line, const struct compared_function *function)
{
    if (function->own.verdict == VERDICT_NOISE)
        return line->own.verdict != VERDICT_NOISE;
    return line->own.verdict != VERDICT_NOISE ||
           fabs(change_ns(&line->own)) >= 0.2 * fabs(change_ns(&function->own));
}

/* If much of a function's time is at lines that cannot be matched, the rest would mislead. */
static bool hides_much(const struct compared_line *line, const struct compared_function *function)
{
    return !line->known && (line->own.ns[BEFORE] > function->own.ns[BEFORE] / 2 ||
                            line->own.ns[AFTER] > function->own.ns[AFTER] / 2);
}

static void print_lines(const struct printer *printer, const struct compared_function *function)
{
    const struct comparison *comparison = printer->comparison;
    g_autoptr(GArray) telling = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = function->first_line; i < function->first_line + function->line_count; i++) {
        const struct compared_line *line = COMPARED_AT(comparison, line, i);
        if (hides_much(line, function))
            return;
        if (line->known && is_telling(line, function))
            g_array_append_val(telling, i);
    }
    g_array_sort_with_data(telling, compare_lines, (void *)comparison);
    uint32_t limit = comparison->sides[AFTER].options.has_floor ? telling->len : MOST_LINES;
    for (uint32_t i = 0; i < MIN(telling->len, limit); i++)
        print_line(printer, g_array_index(telling, uint32_t, i));
}

static void print_calls(const struct printer *printer, const struct compared_function *function)
{
    const struct comparison *comparison = printer->comparison;
    g_autoptr(GArray) calls = find_culprit_calls(comparison, function, printer->style.utf8);
    for (guint i = 0; i < calls->len; i++) {
        const struct culprit_call *call = &g_array_index(calls, struct culprit_call, i);
        g_autofree char *place =
            label_place(view_of(printer, call->side), call->frame, true, printer->style.utf8);
        g_autofree char *text = g_strconcat("called from ", call->path, "  ", place, NULL);
        append_figures(printer, &call->own, comparison->total.ns[BEFORE], INK_PLAIN);
        g_string_append(printer->row, "  ");
        if (text_width(text) > room_left(printer)) {
            line_print(printer->row, printer->out);
            text_append_left(printer->row, "", 8);
        }
        append_rest(printer, text, INK_PLAIN);
        line_print(printer->row, printer->out);
    }
}

static void print_function(const struct printer *printer, const struct compared_function *function,
                           GHashTable *const longer_names[SIDES])
{
    enum side side = function->frame[AFTER] != NO_INDEX ? AFTER : BEFORE;
    const char *longer =
        g_hash_table_lookup(longer_names[side], GUINT_TO_POINTER(function->frame[side]));
    g_autoptr(GString) label = g_string_new(longer && !function->pooled ? longer : function->name);
    if (function->former_name)
        g_string_append_printf(label, " (was %s)", function->former_name);
    g_autofree char *safe = text_safe(label->str, printer->style.utf8);
    g_autofree char *place =
        label_place(view_of(printer, side), function->frame[side], false, printer->style.utf8);

    append_judged(printer, &function->own, printer->comparison->total.ns[BEFORE]);
    bool whole = view_of(printer, side)->options->full_names;
    text_append_tail(printer->row, safe,
                     whole ? INT_MAX : MAX(room_left(printer), LEAST_TEXT_WIDTH), &printer->style);
    if (!function->pooled && text_width(place) + 2 <= room_left(printer)) {
        g_string_append(printer->row, "  ");
        text_append_inked(printer->row, place, INK_DIM, &printer->style);
    }
    line_print(printer->row, printer->out);
    print_lines(printer, function);
    print_calls(printer, function);
}

static bool is_above_floor(const struct comparison *comparison, const struct change *own)
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct view *view = comparison->sides[side].view;
        double weight = own->ns[side] * comparison->series[side].runs;
        if (weight == 0)
            continue;
        struct amount amount = {.samples =
                                    llround(weight / view->total.weight * view->total.samples),
                                .weight = llround(weight)};
        if (!view_is_below_floor(view, amount, view->total))
            return true;
    }
    return false;
}

static bool deserves_row(const struct comparison *comparison, const struct change *own,
                         uint32_t rows_so_far)
{
    if (comparison->sides[AFTER].options.has_floor)
        return is_above_floor(comparison, own);
    if (own->verdict != VERDICT_NOISE)
        return rows_so_far < MOST_CHANGED_FUNCTIONS;
    return rows_so_far < MOST_FUNCTIONS_WITH_NOISE && is_above_floor(comparison, own);
}

static GHashTable *names_for_side(const struct printer *printer, const GPtrArray *shown,
                                  enum side side)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < shown->len; i++) {
        const struct compared_function *function = shown->pdata[i];
        if (function->frame[side] != NO_INDEX)
            g_array_append_val(frames, function->frame[side]);
    }
    return distinct_names(view_of(printer, side), frames);
}

static void print_more(const struct printer *printer, uint32_t count, uint32_t changed)
{
    g_autoptr(GString) text = g_string_new(text_glyph(&printer->style, "…", "..."));
    g_string_append_printf(text, " %s more", text_count(count).text);
    if (changed)
        g_string_append_printf(text, ", %s of them changed", text_count(changed).text);
    else
        g_string_append(text, ", within noise");
    append_rest(printer, text->str, INK_DIM);
    line_print(printer->row, printer->out);
}

static void print_functions(const struct printer *printer)
{
    const struct comparison *comparison = printer->comparison;
    g_autoptr(GPtrArray) ranked = comparison_ranked_functions(comparison);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    struct change rest = {0};
    uint32_t changed = 0;
    for (uint32_t i = 0; i < ranked->len; i++) {
        const struct compared_function *function = ranked->pdata[i];
        if (deserves_row(comparison, &function->own, shown->len)) {
            g_ptr_array_add(shown, ranked->pdata[i]);
            continue;
        }
        rest.ns[BEFORE] += function->own.ns[BEFORE];
        rest.ns[AFTER] += function->own.ns[AFTER];
        changed += function->own.verdict != VERDICT_NOISE;
    }

    g_autofree char *title =
        g_strconcat(comparison_measure(comparison) == MEASURE_TIME ? "Own time" : "Own share",
                    view_of(printer, AFTER)->folded ? ", with library calls" : "", NULL);
    print_column_heads(printer, "of total", title);
    g_autoptr(GHashTable) earlier_names = names_for_side(printer, shown, BEFORE);
    g_autoptr(GHashTable) later_names = names_for_side(printer, shown, AFTER);
    for (uint32_t i = 0; i < shown->len; i++)
        print_function(printer, shown->pdata[i], (GHashTable *[]){earlier_names, later_names});
    if (shown->len < ranked->len) {
        append_figures(printer, &rest, comparison->total.ns[BEFORE], INK_DIM);
        print_more(printer, ranked->len - shown->len, changed);
    }
}

static struct figure calls_per_run(const struct printer *printer, const struct compared_zone *zone,
                                   enum side side)
{
    uint32_t runs = printer->comparison->series[side].runs;
    uint64_t count = zone->summaries[side].count;
    return count % runs && count / runs < 100 ? text_decimal((double)count / runs, 1)
                                              : text_count((count + runs / 2) / runs);
}

static struct figure timing(const struct zone_summary *summary, double ns)
{
    return summary->count ? text_duration(ns) : (struct figure){"-"};
}

static void print_zone(const struct printer *printer, const struct compared_zone *zone)
{
    print_total(printer, &zone->time, zone->time.ns[BEFORE], zone->name);
    const struct zone_summary *before = &zone->summaries[BEFORE], *after = &zone->summaries[AFTER];
    const char *to = text_glyph(&printer->style, "→", "->");
    g_autofree char *details = g_strdup_printf(
        "calls %s %s %s, mean %s %s %s, p99 %s %s %s", calls_per_run(printer, zone, BEFORE).text,
        to, calls_per_run(printer, zone, AFTER).text, timing(before, before->mean_ns).text, to,
        timing(after, after->mean_ns).text, timing(before, before->p99_ns).text, to,
        timing(after, after->p99_ns).text);
    text_append_left(printer->row, "",
                     CLAMP(printer->style.width - text_width(details), 0, FIGURES_WIDTH + 4));
    append_rest(printer, details, INK_DIM);
    line_print(printer->row, printer->out);
}

static void print_zones(const struct printer *printer)
{
    g_autoptr(GArray) zones = compare_zones(printer->comparison);
    if (zones->len == 0)
        return;
    bool is_cut = printer->comparison->sides[AFTER].options.has_time;
    print_column_heads(printer, "%", is_cut ? "Zones, whatever --time selects" : "Zones");
    uint32_t limit = printer->comparison->sides[AFTER].options.has_floor ? zones->len : MOST_ZONES;
    uint32_t changed = 0;
    for (uint32_t i = 0; i < zones->len; i++) {
        const struct compared_zone *zone = &g_array_index(zones, struct compared_zone, i);
        if (i < limit)
            print_zone(printer, zone);
        else
            changed += zone->time.verdict != VERDICT_NOISE;
    }
    if (zones->len > limit) {
        text_append_left(printer->row, "", FIGURES_WIDTH + 2);
        print_more(printer, zones->len - limit, changed);
    }
}

static struct attribution *attributions_of_lines(const struct comparison *comparison,
                                                 enum side side)
{
    const struct compared_side *at = &comparison->sides[side];
    g_autofree uint32_t *line_of_node = keys_of_nodes(at->view, at->line_of_frame);
    return attributions_by_node_key(at->view, line_of_node, COMPARED_COUNT(comparison, line));
}

void comparison_print(const struct comparison *comparison, char *const paths[SIDES],
                      const struct text_style *style, FILE *out)
{
    g_autoptr(GString) row = g_string_new(NULL);
    g_autofree struct attribution *earlier_attributions = attributions_of_lines(comparison, BEFORE);
    g_autofree struct attribution *later_attributions = attributions_of_lines(comparison, AFTER);
    struct printer printer = {
        comparison, *style, out, row, {earlier_attributions, later_attributions}};

    g_autofree char *headline = comparison_headline(comparison);
    g_autofree char *caveat = comparison_caveat(comparison);
    sentence_print(headline, INK_BOLD, style, out);
    sentence_print(caveat, INK_PLAIN, style, out);
    if (comparison->idle_left_out)
        sentence_print(IDLE_LEFT_OUT, INK_PLAIN, style, out);
    fputc('\n', out);
    for (enum side side = BEFORE; side < SIDES; side++)
        print_side(&printer, side, paths[side]);
    print_totals(&printer);
    if (comparison->total.ns[BEFORE] > 0 || comparison->total.ns[AFTER] > 0)
        print_functions(&printer);
    if (comparison_measure(comparison) == MEASURE_TIME)
        print_zones(&printer);
}
