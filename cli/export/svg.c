/* A flame graph as a picture: no script and no outside resource, so it shows wherever an image
 * does. Widths are time, and each box has a tooltip. The root is at the top, because the other way
 * up a deep graph would open on a screen of thin spires. */
#include "cli/export/facts.h"
#include "cli/export/formats.h"
#include "cli/export/labels.h"
#include "profile/compare.h"
#include "view/costs.h"
#include "view/text.h"

#include <string.h>

/* In pixels. */
enum { WIDTH = 1200, MARGIN = 12, HEADER = 62, ROW = 18, TEXT_INSET = 4, BASELINE = 13 };
enum { GRAPH_WIDTH = WIDTH - 2 * MARGIN, SWATCH = 10, LEGEND_ENTRY = 84 };
#define LETTER_WIDTH 7.25
#define THINNEST_BOX 0.1

enum paint { PAINT_USER, PAINT_LIBRARY, PAINT_BLOCKED, PAINT_RUNNABLE, PAINT_OTHER };

/* A box takes a colour between the two of its paint, by its name, so that neighbours differ. */
static const struct {
    const char *name;
    uint8_t from[3], to[3];
} paints[] = {
    [PAINT_USER] = {"my code", {246, 141, 86}, {253, 205, 108}},
    [PAINT_LIBRARY] = {"library", {178, 187, 196}, {214, 220, 226}},
    [PAINT_BLOCKED] = {"blocked", {125, 176, 234}, {176, 211, 246}},
    [PAINT_RUNNABLE] = {"runnable", {217, 185, 23}, {236, 216, 110}},
    [PAINT_OTHER] = {NULL, {228, 226, 220}, {228, 226, 220}},
};

struct off_core {
    uint64_t blocked_ns, runnable_ns;
};

struct box {
    const char *label;
    const struct view_frame *frame; /* NULL for the box of all samples */
    uint32_t node, parent, depth;
    struct amount total;
    struct off_core off;
    uint64_t start_ns;
};

struct writer {
    const struct view *view;
    FILE *out;
};

/* The only way for the profiled program's text into the picture. */
static void put_label(const struct writer *writer, const char *label)
{
    g_autofree char *markup = g_markup_escape_text(label, -1);
    fputs(markup, writer->out);
}

static double pixels(const struct view *view, uint64_t ns)
{
    return (double)GRAPH_WIDTH * ns / MAX(view->total.weight, 1);
}

/* For each node, and after them for the whole view. */
static struct off_core *sum_time_off_core(const struct view *view)
{
    uint32_t count = VIEW_COUNT(view, node);
    struct off_core *off = g_new0(struct off_core, count + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        enum thread_state state = view_source(view, i)->state;
        off[trace->node].blocked_ns += state_is_blocked(state) ? trace->amount.weight : 0;
        off[trace->node].runnable_ns += state == STATE_RUNNABLE ? trace->amount.weight : 0;
    }
    for (uint32_t node = count; node-- > 0;) {
        struct off_core *parent = &off[MIN(VIEW_AT(view, node, node)->parent, count)];
        parent->blocked_ns += off[node].blocked_ns;
        parent->runnable_ns += off[node].runnable_ns;
    }
    return off;
}

static int compare_boxes(const void *one, const void *other)
{
    const struct box *a = one, *b = other;
    return ASCENDING(a->depth, b->depth) ?: strcmp(a->label, b->label);
}

/* The boxes that are wide enough to see, row by row. */
static GArray *lay_out_boxes(const struct view *view, char **labels)
{
    uint32_t base = VIEW_COUNT(view, node);
    g_autofree struct cost *costs = costs_of_nodes(view);
    g_autofree struct off_core *off = sum_time_off_core(view);
    GArray *boxes = g_array_new(false, false, sizeof(struct box));
    struct box all = {"all", NULL, base, base, 0, view->total, off[base], 0};
    g_array_append_val(boxes, all);
    for (uint32_t i = 0; i < base; i++) {
        const struct view_node *node = VIEW_AT(view, node, i);
        struct box box = {.label = labels[node->frame],
                          .frame = VIEW_AT(view, frame, node->frame),
                          .node = i,
                          .parent = MIN(node->parent, base),
                          .depth = node->depth + 1,
                          .total = costs[i].total,
                          .off = off[i]};
        if (pixels(view, box.total.weight) >= THINNEST_BOX)
            g_array_append_val(boxes, box);
    }
    g_array_sort(boxes, compare_boxes);

    g_autofree uint64_t *next_child_ns = g_new0(uint64_t, base + 1);
    for (guint i = 1; i < boxes->len; i++) {
        struct box *box = &g_array_index(boxes, struct box, i);
        box->start_ns = next_child_ns[box->node] = next_child_ns[box->parent];
        next_child_ns[box->parent] += box->total.weight;
    }
    return boxes;
}

static unsigned colour_of(enum paint paint, unsigned shade)
{
    unsigned colour = 0;
    for (int i = 0; i < 3; i++) {
        unsigned from = paints[paint].from[i], to = paints[paint].to[i];
        colour = colour << 8 | (from + (to - from) * shade / UINT8_MAX);
    }
    return colour;
}

static enum paint paint_of(const struct box *box)
{
    if (!box->frame || box->frame->kind != FRAME_CODE)
        return PAINT_OTHER;
    if (box->off.blocked_ns + box->off.runnable_ns > box->total.weight / 2)
        return box->off.blocked_ns >= box->off.runnable_ns ? PAINT_BLOCKED : PAINT_RUNNABLE;
    return box->frame->user ? PAINT_USER : PAINT_LIBRARY;
}

static void put_tooltip(const struct writer *writer, const struct box *box)
{
    fputs("<title>", writer->out);
    put_label(writer, box->label);
    fprintf(writer->out, " (%s sample%s, %.2f%%, %s", text_count(box->total.samples).text,
            text_plural(box->total.samples), view_percent(writer->view, box->total),
            text_amount(view_unit(writer->view), box->total.weight).text);
    if (box->off.blocked_ns)
        fprintf(writer->out, ", of which %s blocked", text_duration(box->off.blocked_ns).text);
    if (box->off.runnable_ns)
        fprintf(writer->out, ", %s runnable", text_duration(box->off.runnable_ns).text);
    fputs(box->frame && box->frame->tail_call ? ", tail call)</title>" : ")</title>", writer->out);
}

static void put_text(const struct writer *writer, const char *kind, double x, unsigned y,
                     double width, const char *label)
{
    const int fewest_letters = 3, letters = width / LETTER_WIDTH;
    if (letters < fewest_letters)
        return;
    g_autoptr(GString) cut = g_string_new(NULL);
    text_append_cut(cut, label, letters, &(struct text_style){.utf8 = true});
    fprintf(writer->out, "<text class=\"%s\" x=\"%.2f\" y=\"%u\">", kind, x, y);
    put_label(writer, cut->str);
    fputs("</text>", writer->out);
}

static void put_box(const struct writer *writer, const struct box *box)
{
    double x = MARGIN + pixels(writer->view, box->start_ns);
    double width = pixels(writer->view, box->total.weight);
    unsigned y = HEADER + box->depth * ROW;
    unsigned shade = (g_str_hash(box->label) * 2654435761U) >> 24;
    fputs(box->frame && box->frame->tail_call ? "<g class=\"tail-call\" font-style=\"italic\">"
                                              : "<g>",
          writer->out);
    put_tooltip(writer, box);
    fprintf(writer->out,
            "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>", x,
            y, width, ROW - 1, colour_of(paint_of(box), shade));
    put_text(writer, "name", x + TEXT_INSET, y + BASELINE, width - 2 * TEXT_INSET, box->label);
    fputs("</g>\n", writer->out);
}

static void put_header(const struct writer *writer, unsigned height, struct off_core off)
{
    g_autofree char *command = label_profile(writer->view->profile);
    g_autofree char *total = label_total(writer->view);
    fprintf(writer->out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\" fill=\"#1f2328\">\n"
            "<style>.title{font-weight:bold} .note{fill:#59636e} .name{pointer-events:none} "
            "g:hover rect{stroke:#1f2328}</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    put_text(writer, "title", MARGIN, MARGIN + BASELINE, GRAPH_WIDTH, command);
    unsigned y = MARGIN + ROW + BASELINE, entries = off.runnable_ns ? 4 : off.blocked_ns ? 3 : 2;
    put_text(writer, "note", MARGIN, y, GRAPH_WIDTH, total);
    for (unsigned paint = 0; paint < entries; paint++) {
        unsigned x = WIDTH - MARGIN - (entries - paint) * LEGEND_ENTRY;
        fprintf(writer->out, "\n<circle cx=\"%u\" cy=\"%u\" r=\"%d\" fill=\"#%06x\"/>", x + SWATCH,
                y - SWATCH / 2 + 1, SWATCH / 2, colour_of(paint, UINT8_MAX / 2));
        put_text(writer, "note", x + 2 * SWATCH, y, LEGEND_ENTRY, paints[paint].name);
    }
    fputs("\n", writer->out);
}

void export_svg(const struct view *view, FILE *out)
{
    g_auto(GStrv) labels = label_frames(view);
    g_autoptr(GArray) boxes = lay_out_boxes(view, labels);
    unsigned rows = g_array_index(boxes, struct box, boxes->len - 1).depth + 1;
    struct writer writer = {view, out};
    put_header(&writer, HEADER + rows * ROW + MARGIN, g_array_index(boxes, struct box, 0).off);
    for (guint i = 0; i < boxes->len; i++)
        put_box(&writer, &g_array_index(boxes, struct box, i));
    fputs("</svg>\n", out);
}
