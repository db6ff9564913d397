/* The callgrind format: each line's own cost, and the cost of each call from a line to a function.
 * Inlined calls count as calls. Names are whole, because readers join functions of one name. */
#include "cli/export/facts.h"
#include "cli/export/formats.h"
#include "cli/export/labels.h"
#include "profile/compare.h"
#include "view/costs.h"
#include "view/numbering.h"
#include "view/walk.h"

#include <inttypes.h>

#define UNKNOWN "???"

/* Readers take a function's inclusive cost from the calls to it, so the roots need a caller too. */
static const struct view_frame root = {
    .kind = FRAME_GROUP, .full_name = "[all]", .function = NO_INDEX, .profile_frame = NO_INDEX};

struct cost_line {
    const struct view_frame *frame, *callee; /* no callee for the line's own cost */
    uint64_t calls;
    struct amount amount;
};

struct writer {
    const struct view *view;
    FILE *out;
    const struct view_frame **homes; /* for each function, the frame that gives its file */
    struct numbering *objects, *files, *functions;
    const char *file; /* that cost lines now refer to */
};

static struct cost_line *line_for(GArray *lines, struct numbering *keys, uint32_t frame,
                                  uint32_t callee_function)
{
    uint32_t number = number_of(keys, key_of_pair(frame, callee_function));
    g_array_set_size(lines, keys->count);
    return &g_array_index(lines, struct cost_line, number);
}

/* A call into a function that is already on the stack costs nothing, so that a sample counts once
 * towards that function's inclusive cost. */
static GArray *collect_lines(const struct view *view)
{
    GArray *lines = g_array_new(false, true, sizeof(struct cost_line));
    g_auto(numbering) keys = {0};
    g_autofree struct cost *costs = costs_of_nodes(view);
    g_autofree uint32_t *open_calls = g_new0(uint32_t, view->function_count);
    g_auto(view_walk) walk = view_walk_start(view);
    while (view_walk_next(&walk)) {
        const struct view_node *node = VIEW_AT(view, node, walk.node);
        const struct view_frame *frame = VIEW_AT(view, frame, node->frame);
        if (!walk.entering) {
            open_calls[frame->function]--;
            continue;
        }
        const struct cost *cost = &costs[walk.node];
        uint32_t caller = node->depth ? VIEW_AT(view, node, node->parent)->frame : NO_INDEX;
        struct cost_line *line = line_for(lines, &keys, caller, frame->function);
        line->frame = node->depth ? VIEW_AT(view, frame, caller) : &root;
        line->callee = frame;
        line->calls += cost->total.samples;
        if (!open_calls[frame->function]++)
            amount_add(&line->amount, cost->total);
        if (cost_own(cost).samples) {
            line = line_for(lines, &keys, node->frame, NO_INDEX);
            line->frame = frame;
            amount_add(&line->amount, cost_own(cost));
        }
    }
    return lines;
}

static int compare_lines(const void *one, const void *other)
{
    const struct view_frame *a = ((const struct cost_line *)one)->frame;
    const struct view_frame *b = ((const struct cost_line *)other)->frame;
    int order = ASCENDING(a->function, b->function) ?: g_strcmp0(a->file, b->file);
    return order ?: ASCENDING(a->line, b->line);
}

static const struct view_frame **find_homes(const struct view *view)
{
    const struct view_frame **homes = g_new0(const struct view_frame *, view->function_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        const struct view_frame **home = &homes[frame->function];
        if (!*home || !(*home)->file || first_line_of(view, frame))
            *home = frame;
    }
    return homes;
}

/* Spells a name out the first time, and gives only its number after that. */
static void put_name(const struct writer *writer, const char *key, struct numbering *names,
                     const char *name)
{
    uint32_t known = names->count, number = number_of_text(names, name ?: UNKNOWN);
    if (number < known) {
        fprintf(writer->out, "%s=(%u)\n", key, number + 1);
        return;
    }
    g_autofree char *label = g_strchug(label_text(name));
    fprintf(writer->out, "%s=(%u) %s\n", key, number + 1, *label ? label : UNKNOWN);
}

static const char *object_of(const struct writer *writer, const struct view_frame *frame)
{
    const struct profile_module *module = view_module_of(writer->view, frame);
    return module ? module->path : NULL;
}

static const struct view_frame *home_of(const struct writer *writer, const struct view_frame *frame)
{
    return frame == &root ? &root : writer->homes[frame->function];
}

static void put_function(struct writer *writer, const struct view_frame *home)
{
    fputc('\n', writer->out);
    put_name(writer, "ob", writer->objects, object_of(writer, home));
    put_name(writer, "fl", writer->files, writer->file = home->file);
    put_name(writer, "fn", writer->functions, home->full_name);
}

static void put_call(const struct writer *writer, const struct view_frame *callee, uint64_t calls)
{
    put_name(writer, "cob", writer->objects, object_of(writer, callee));
    if (g_strcmp0(callee->file, writer->file) != 0)
        put_name(writer, "cfi", writer->files, callee->file);
    put_name(writer, "cfn", writer->functions, callee->full_name);
    fprintf(writer->out, "calls=%" PRIu64 " %u\n", calls, first_line_of(writer->view, callee));
}

static void put_amount(FILE *out, struct amount amount)
{
    fprintf(out, " %" PRIu64 " %" PRIu64 "\n", amount.samples, amount.weight);
}

static void put_lines(struct writer *writer, const GArray *lines)
{
    const struct view_frame *current = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const struct cost_line *line = &g_array_index(lines, struct cost_line, i);
        const struct view_frame *home = home_of(writer, line->frame);
        if (i == 0 || home != current)
            put_function(writer, current = home);
        const char *file = line->frame->file ?: home->file;
        if (g_strcmp0(file, writer->file) != 0)
            put_name(writer, "fi", writer->files, writer->file = file);
        if (line->callee)
            put_call(writer, home_of(writer, line->callee), line->calls);
        fprintf(writer->out, "%u", line->frame->line);
        put_amount(writer->out, line->amount);
    }
}

void export_callgrind(const struct view *view, FILE *out)
{
    static const char *const events[] = {
        [UNIT_NS] = "Nanoseconds", [UNIT_BYTES] = "Bytes", [UNIT_COUNT] = "Count"};
    g_autofree char *command = label_profile(view->profile);
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: sprof " SPROF_VERSION_TEXT "\ncmd: %s\n"
            "desc: %s: %s\npositions: line\nevents: Samples %s\nsummary:",
            *command ? command : UNKNOWN, view->measure == MEASURE_TIME ? "Clock" : "Measure",
            view_measure_name(view), events[view_unit(view)]);
    put_amount(out, view->total);

    g_autoptr(GArray) lines = collect_lines(view);
    g_array_sort(lines, compare_lines);
    g_autofree const struct view_frame **homes = find_homes(view);
    g_auto(numbering) objects = {0};
    g_auto(numbering) files = {0};
    g_auto(numbering) functions = {0};
    put_lines(&(struct writer){view, out, homes, &objects, &files, &functions, NULL}, lines);
    fputs("\ntotals:", out);
    put_amount(out, view->total);
}
