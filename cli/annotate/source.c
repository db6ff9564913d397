/* Each function's source, with its lines' shares in the margin. */
#include "cli/annotate/listing.h"
#include "report/label.h"
#include "report/print.h"

enum {
    CONTEXT_LINES = 3,
    SHORTEST_GAP = 4,   /* fewer cold lines than this are shown rather than left out */
    LONGEST_TAIL = 300, /* how far past its last sample a function's end is looked for */
    TAB_WIDTH = 8,
    LEAST_REASON_WIDTH = 28,
};

/* The part of one function that lies in one file. */
struct excerpt {
    const struct listing *listing;
    const uint32_t *sampled; /* indexes of annotated lines, ascending by number */
    uint32_t count;
    const struct source_file *file;
    const char *path;    /* the frames' own pointer */
    int64_t first, last; /* line numbers */
    int64_t printed;     /* the last so far, or 0 */
    int number_width;
};

static uint32_t sampled_number(const struct excerpt *excerpt, uint32_t index)
{
    return annotation_line_frame(excerpt->listing->annotation, excerpt->sampled[index])->line;
}

static int indentation_of(const char *text)
{
    int columns = 0;
    for (; *text == ' ' || *text == '\t'; text++)
        columns += *text == ' ' ? 1 : TAB_WIDTH - columns % TAB_WIDTH;
    return columns;
}

static bool closes_block(const char *code)
{
    return *code == '}' || (g_ascii_strncasecmp(code, "end", 3) == 0 && !g_ascii_isalnum(code[3]));
}

/* A directive, a label or an opening brace may stand as far left as the function does. */
static bool starts_something_else(const char *code)
{
    return *code && !strchr("#{!)", *code) && !g_str_has_suffix(code, ":");
}

/* Debug data says where a function starts, but not where it ends. Indentation does. */
static uint32_t end_of_function(const struct source_file *file, uint32_t start, uint32_t sampled)
{
    const char *opening = source_file_line(file, start);
    uint32_t last = sampled;
    for (uint32_t number = sampled; opening && number - sampled < LONGEST_TAIL; number++) {
        const char *text = source_file_line(file, number);
        if (!text)
            break;
        const char *code = text + strspn(text, " \t");
        if (indentation_of(text) > indentation_of(opening))
            last = number;
        else if (closes_block(code))
            return number;
        else if (number > sampled && starts_something_else(code))
            break;
    }
    return last;
}

static char *expand_tabs(const char *text, bool utf8)
{
    GString *out = g_string_new(NULL);
    g_auto(GStrv) pieces = g_strsplit(text, "\t", -1);
    int column = 0;
    for (char **piece = pieces; *piece; piece++) {
        size_t start = out->len;
        if (piece != pieces)
            text_append_left(out, "", TAB_WIDTH - column % TAB_WIDTH);
        text_append_safe(out, *piece, utf8);
        column += text_width(out->str + start);
    }
    return g_string_free(out, false);
}

static void append_gutter(GString *row, const struct excerpt *excerpt, uint32_t number)
{
    const struct text_style *style = &excerpt->listing->style;
    g_string_append_printf(row, "%s%*.0u %s%s ", text_ink(style, INK_DIM), excerpt->number_width,
                           number, text_glyph(style, "│", "|"), text_ink(style, INK_PLAIN));
}

/* The reason follows the text if there is room, and else takes a row of its own. */
static void append_reason(GString *row, const struct excerpt *excerpt,
                          const struct attribution *attribution)
{
    const struct listing *listing = excerpt->listing;
    g_autofree char *whole = attribution_describe(attribution, INT_MAX, &listing->style);
    if (!*whole)
        return;
    if (listing_room(listing, row) < MIN(text_width(whole), LEAST_REASON_WIDTH) + 2) {
        line_print(row, listing->out);
        listing_append_margin(row, listing, NULL);
        append_gutter(row, excerpt, 0);
    }
    g_string_append(row, "  ");
    int room = MAX(listing_room(listing, row), LEAST_REASON_WIDTH);
    g_autofree char *fitted = attribution_describe(attribution, room, &listing->style);
    listing_append_rest(row, listing, fitted, INK_CYAN);
}

static void print_line(const struct excerpt *excerpt, uint32_t number, const char *text,
                       const struct annotated_line *line)
{
    const struct listing *listing = excerpt->listing;
    const struct cost *cost = line ? &line->cost : NULL;
    g_autoptr(GString) row = g_string_new(NULL);
    listing_append_margin(row, listing, cost);
    append_gutter(row, excerpt, number);
    g_autofree char *safe = g_strchomp(expand_tabs(text ? text : "", listing->style.utf8));
    listing_append_rest(row, listing, safe, listing_emphasis(listing, cost));
    if (line)
        append_reason(row, excerpt, line->attribution);
    line_print(row, listing->out);
}

/* Prints those of the lines that have text or samples, and have not been printed. */
static void print_range(struct excerpt *excerpt, int64_t from, int64_t to)
{
    for (int64_t number = MAX(from, excerpt->printed + 1); number <= to; number++) {
        const char *text = source_file_line(excerpt->file, number);
        const struct annotated_line *line =
            annotation_line(excerpt->listing->annotation, excerpt->path, number);
        if (!text && !line)
            continue;
        if (excerpt->printed && number > excerpt->printed + 1 && excerpt->file->last_line)
            listing_print_gap(excerpt->listing, excerpt->number_width + 1);
        print_line(excerpt, number, text, line);
        excerpt->printed = number;
    }
}

static void print_around(struct excerpt *excerpt, int64_t number)
{
    int64_t from = MAX(number - CONTEXT_LINES, excerpt->first), to = number + CONTEXT_LINES;
    if (excerpt->last - to < SHORTEST_GAP)
        to = excerpt->last;
    if (excerpt->printed && from - excerpt->printed <= SHORTEST_GAP)
        from = excerpt->printed;
    print_range(excerpt, from, to);
}

static void print_excerpt(struct excerpt *excerpt, const struct definition *function)
{
    const struct annotation *annotation = excerpt->listing->annotation;
    const struct view_frame *frame = annotation_line_frame(annotation, excerpt->sampled[0]);
    excerpt->path = frame->file;
    excerpt->file = sources_file(annotation->sources, frame->file);
    int64_t last_sampled = sampled_number(excerpt, excerpt->count - 1);
    bool starts_here = function->file == frame->file && function->line;
    excerpt->first = starts_here ? MIN(function->line, frame->line) : (int64_t)frame->line - 1;
    excerpt->last = starts_here ? end_of_function(excerpt->file, function->line, last_sampled)
                                : MIN(last_sampled + 1, UINT32_MAX);
    excerpt->number_width = MAX(4, snprintf(NULL, 0, "%u", (unsigned)excerpt->last));

    listing_flag_source(excerpt->listing, excerpt->file, frame->short_path);
    if (starts_here)
        print_range(excerpt, excerpt->first,
                    annotation->picked ? MIN(excerpt->last, excerpt->file->last_line)
                                       : excerpt->first);
    for (uint32_t i = 0; i < excerpt->count; i++)
        print_around(excerpt, sampled_number(excerpt, i));
}

static void print_remark(const struct listing *listing, struct amount own, const char *remark)
{
    g_autoptr(GString) row = g_string_new(NULL);
    listing_append_margin(row, listing, &(struct cost){.self = own});
    g_autofree char *safe = text_safe(remark, listing->style.utf8);
    listing_append_rest(row, listing, safe, INK_DIM);
    line_print(row, listing->out);
}

static void print_heading(const struct listing *listing, const struct annotated_function *function)
{
    const struct view *view = listing->annotation->view;
    const struct definition *definition = function->definition;
    const struct view_frame *frame = VIEW_AT(view, frame, definition->frame);
    g_autofree char *name =
        g_strconcat(frame->name, definition->nested ? " + " : "", definition->nested, NULL);
    g_autofree char *path = label_place(view, definition->frame, false, true);
    g_autofree char *place = definition->line && definition->file == frame->file
                                 ? g_strdup_printf("%s:%u", path, definition->line)
                                 : g_strdup(path);
    listing_print_heading(listing, name, place, &function->cost);
}

static void print_function(const struct listing *listing, const struct annotated_function *function)
{
    const struct annotation *annotation = listing->annotation;
    const struct definition *definition = function->definition;
    const struct view_frame *titular = VIEW_AT(annotation->view, frame, definition->frame);
    print_heading(listing, function);

    const uint32_t *lines = (const uint32_t *)function->lines->data;
    for (uint32_t start = 0, end = 0; start < function->lines->len; start = end) {
        const struct view_frame *frame = annotation_line_frame(annotation, lines[start]);
        while (end < function->lines->len &&
               annotation_line_frame(annotation, lines[end])->file == frame->file)
            end++;
        if (start > 0 || frame->file != titular->file) {
            g_autofree char *remark = g_strdup_printf("in %s:", frame->short_path);
            print_remark(listing, (struct amount){0}, remark);
        }
        struct excerpt excerpt = {
            .listing = listing, .sampled = &lines[start], .count = end - start};
        print_excerpt(&excerpt, definition);
    }
    if (function->lineless.samples)
        print_remark(listing, function->lineless,
                     function->lines->len          ? "(code that the compiler gave no line)"
                     : titular->kind == FRAME_CODE ? "(no line numbers; try --asm)"
                                                   : "(no code of yours)");
}

void list_source(const struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    for (uint32_t i = 0; i < annotation->functions->len && !ferror(listing->out); i++) {
        const struct annotated_function *function =
            &g_array_index(annotation->functions, struct annotated_function, i);
        if (function->lines->len || function->lineless.samples || annotation->picked)
            print_function(listing, function);
    }
}
