#include "report/zone_amounts.h"

#include "profile/compare.h"
#include "report/sheet.h"
#include "view/numbering.h"
#include "view/selection.h"
#include "view/view.h"
#include "view/zone_summary.h"

enum { NAME, COUNT, SUM, MEAN, SELF, ERROR, PID, TID };

struct zone_amount {
    const char *name;
    uint32_t group; /* a thread or a process, as --by says; else NO_INDEX */
    uint64_t count, self;
    struct amount sum;
    uint32_t last_trace; /* so that a zone inside itself counts a sample once */
};

struct amounts {
    const struct profile *profile;
    enum view_grouping by;
    GArray *rows;
    struct numbering *numbers;
};

static struct zone_amount *row_of(const struct amounts *amounts, const char *name, uint32_t group)
{
    uint32_t number = number_of(amounts->numbers, (struct key){name, NULL, group});
    struct zone_amount fresh = {.name = name, .group = group, .last_trace = NO_INDEX};
    if (number == amounts->rows->len)
        g_array_append_val(amounts->rows, fresh);
    return &g_array_index(amounts->rows, struct zone_amount, number);
}

static void add_trace(const struct amounts *amounts, uint32_t index, const bool *zones)
{
    const struct profile *profile = amounts->profile;
    const struct profile_trace *trace = PROFILE_AT(profile, trace, index);
    uint32_t group = amounts->by == BY_THREAD ? trace->thread
                     : amounts->by == BY_PROCESS
                         ? PROFILE_AT(profile, thread, trace->thread)->process
                         : NO_INDEX;
    for (uint32_t zone = trace->zone; zone != NO_INDEX && zones[zone];
         zone = PROFILE_AT(profile, zone, zone)->parent) {
        struct zone_amount *row = row_of(amounts, PROFILE_AT(profile, zone, zone)->name, group);
        row->self += zone == trace->zone ? trace->weight : 0;
        if (row->last_trace != index)
            amount_add(&row->sum, amount_of(trace));
        row->last_trace = index;
    }
}

static int compare_rows(const void *left, const void *right, void *order)
{
    const struct zone_amount *a = left, *b = right;
    enum view_order by = GPOINTER_TO_INT(order);
    return by == ORDER_NAME   ? strcmp(a->name, b->name)
           : by == ORDER_SELF ? DESCENDING(a->self, b->self)
                              : DESCENDING(a->sum.weight, b->sum.weight);
}

static void fill_row(const void *source, size_t index, union cell *cells)
{
    const struct amounts *amounts = source;
    const struct zone_amount *row = &g_array_index(amounts->rows, struct zone_amount, index);
    cells[NAME].name = row->name;
    cells[COUNT].whole = row->count;
    cells[SUM].whole = row->sum.weight;
    cells[MEAN].whole = row->count ? (row->sum.weight + row->count / 2) / row->count : 0;
    cells[SELF].whole = row->self;
    cells[ERROR].whole = llround(amount_error(row->sum));
    if (amounts->by == BY_NOTHING)
        return;
    const struct profile_thread *thread =
        amounts->by == BY_THREAD ? PROFILE_AT(amounts->profile, thread, row->group) : NULL;
    cells[PID].whole =
        PROFILE_AT(amounts->profile, process, thread ? thread->process : row->group)->pid;
    cells[TID].whole = thread ? thread->tid : 0;
}

static void print_rows(const struct amounts *amounts, enum measure measure, bool csv,
                       const struct text_style *style, FILE *out)
{
    enum cell_kind kind = measure_unit(measure) == UNIT_BYTES ? CELL_BYTES : CELL_COUNT;
    const struct {
        bool shown;
        struct sheet_column column;
    } all[] = {{csv, {"name", CELL_NAME, NAME}},
               {true, {"count", CELL_COUNT, COUNT}},
               {true, {"sum", kind, SUM}},
               {true, {"mean", kind, MEAN}},
               {true, {"self", kind, SELF}},
               {measure_is_heap(measure), {"error", kind, ERROR}},
               {amounts->by != BY_NOTHING, {"pid", CELL_ID, PID}},
               {amounts->by == BY_THREAD, {"tid", CELL_ID, TID}},
               {!csv, {"zone", CELL_NAME, NAME}}};
    struct sheet_column columns[G_N_ELEMENTS(all)];
    struct sheet sheet = {columns, 0, amounts->rows->len, fill_row, amounts};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].shown)
            columns[sheet.column_count++] = all[i].column;
    if (csv)
        sheet_print_csv(&sheet, out);
    else if (sheet.row_count)
        sheet_print(&sheet, style, out);
}

void zone_amounts_print(const struct profile *profile, const struct zone_report *report,
                        const struct text_style *style, FILE *out)
{
    const struct view_options *options = report->view;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct zone_amount));
    g_auto(numbering) numbers = {0};
    const struct amounts amounts = {profile, options->by, rows, &numbers};
    g_autoptr(GArray) timed = zone_summaries_in_view(profile, options);
    for (uint32_t i = 0; i < timed->len; i++) {
        const struct zone_summary *summary = &g_array_index(timed, struct zone_summary, i);
        row_of(&amounts, summary->name, summary->group)->count = summary->count;
    }

    enum measure measure = view_options_measure(options, profile);
    g_autofree bool *threads = selected_threads(options, profile);
    g_autofree bool *zones = selected_zones(options, profile);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure == measure && threads[trace->thread])
            add_trace(&amounts, i, zones);
    }
    g_array_sort_with_data(rows, compare_rows, GINT_TO_POINTER(options->order));
    struct text_style fitted = *style;
    fitted.width = options->width ?: style->width;
    print_rows(&amounts, measure, report->csv, &fitted, out);
}
