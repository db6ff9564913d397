#include "cli/annotate/listing.h"

#include "report/print.h"

enum { SHARE_WIDTH = 7, MARGIN_WIDTH = 2 * SHARE_WIDTH + 2, LEAST_TEXT_WIDTH = 8 };

struct figure share_of(const struct view *view, struct amount amount)
{
    double percent = view_percent(view, amount);
    if (percent > 0 && percent < 0.05)
        return (struct figure){"<0.1%"};
    struct figure figure = text_decimal(percent, 1);
    g_strlcat(figure.text, "%", sizeof figure.text);
    return figure;
}

static void append_share(GString *row, const struct listing *listing, struct amount amount,
                         enum ink ink)
{
    struct figure share =
        amount.samples ? share_of(listing->annotation->view, amount) : (struct figure){""};
    text_append_left(row, "", SHARE_WIDTH - strlen(share.text));
    text_append_inked(row, share.text, ink, &listing->style);
}

static enum ink heat_of(const struct listing *listing, const struct cost *cost)
{
    return text_heat(view_percent(listing->annotation->view, cost_own(cost)));
}

void listing_append_margin(GString *row, const struct listing *listing, const struct cost *cost)
{
    if (!cost) {
        text_append_left(row, "", MARGIN_WIDTH);
        return;
    }
    bool calls = cost_own(cost).samples < cost->total.samples;
    append_share(row, listing, cost_own(cost), heat_of(listing, cost));
    append_share(row, listing, cost->total, calls ? INK_PLAIN : INK_DIM);
    g_string_append(row, "  ");
}

enum ink listing_emphasis(const struct listing *listing, const struct cost *cost)
{
    return cost && heat_of(listing, cost) != INK_PLAIN ? INK_BOLD : INK_PLAIN;
}

int listing_room(const struct listing *listing, const GString *row)
{
    return listing->style.width - text_width(row->str);
}

void listing_append_rest(GString *row, const struct listing *listing, const char *safe,
                         enum ink ink)
{
    g_autoptr(GString) cut = g_string_new(NULL);
    text_append_cut(cut, safe, MAX(listing_room(listing, row), LEAST_TEXT_WIDTH), &listing->style);
    text_append_inked(row, cut->str, ink, &listing->style);
}

void listing_print_heading(const struct listing *listing, const char *name, const char *place,
                           const struct cost *cost)
{
    const struct view *view = listing->annotation->view;
    const struct text_style *style = &listing->style;
    g_autofree char *safe_name = text_safe(name, style->utf8);
    g_autoptr(GString) after = g_string_new(*place ? "  " : "");
    text_append_safe(after, place, style->utf8);
    g_string_append_printf(after, "  (%s own, %s total)", share_of(view, cost_own(cost)).text,
                           share_of(view, cost->total).text);

    g_autoptr(GString) row = g_string_new(text_ink(style, INK_BOLD));
    int room = view->options->full_names ? INT_MAX : listing_room(listing, after);
    text_append_tail(row, safe_name, MAX(room, 2 * LEAST_TEXT_WIDTH), style);
    fprintf(listing->out, "\n%s%s%s\n%s%*s%*s%s\n", row->str, text_ink(style, INK_PLAIN),
            after->str, text_ink(style, INK_DIM), SHARE_WIDTH, "own", SHARE_WIDTH, "total",
            text_ink(style, INK_PLAIN));
}

void listing_flag_source(const struct listing *listing, const struct source_file *file,
                         const char *short_path)
{
    if (file->state == SOURCE_CURRENT)
        return;
    const char *shown = file->state == SOURCE_NEWER ? ": rebuild, and record again"
                        : file->last_line           ? "; these lines are stored in the profile"
                                                    : "";
    bool missing = file->state == SOURCE_MISSING;
    g_autofree char *text = g_strdup_printf(
        "%s %s%s%s.", missing ? file->disk_path : short_path, source_state_describe(file->state),
        shown, missing ? " (--source-map FROM=TO finds sources that have moved)" : "");
    sentence_print(text, INK_YELLOW, &listing->style, listing->out);
}

void listing_print_gap(const struct listing *listing, int indent)
{
    g_autoptr(GString) row = g_string_new(NULL);
    text_append_left(row, "", MARGIN_WIDTH + indent);
    text_append_inked(row, text_glyph(&listing->style, "⋮", ":"), INK_DIM, &listing->style);
    line_print(row, listing->out);
}
