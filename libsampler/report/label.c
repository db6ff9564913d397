#include "report/label.h"

#include "view/names/names.h"
#include "view/names/paths.h"

enum {
    GAP = 2,
    LEAST_NAME_WIDTH = 16,
    REASON_WIDTH = 28,
    ARROW_WIDTH = 3,
    LEAST_CHAIN_END_WIDTH = 12
};

char *label_place(const struct view *view, uint32_t frame, bool with_line, bool utf8)
{
    const struct view_frame *shown = VIEW_AT(view, frame, frame);
    enum granularity granularity = view->options->granularity;
    GString *out = g_string_new(NULL);
    if ((!shown->named && !shown->file) || granularity_is_place(granularity))
        return g_string_free(out, false);
    const struct profile_module *module = PROFILE_AT(view->profile, module, shown->module);
    if (shown->file)
        text_append_safe(out, shown->short_path, utf8);
    else if (module->path && module->kind != MODULE_ANONYMOUS)
        text_append_safe(out, path_basename(module->path), utf8);
    uint32_t line = with_line ? shown->line : 0;
    bool is_whole = !with_line || granularity == GRANULARITY_FUNCTION;
    if (is_whole && shown->profile_frame != NO_INDEX &&
        (shown->has_namesake || name_is_nameless(shown->name))) {
        const struct profile_frame *source = PROFILE_AT(view->profile, frame, shown->profile_frame);
        line = source->function_file == shown->file ? source->function_line : 0;
    }
    if (shown->file && line)
        g_string_append_printf(out, ":%u", line);
    return g_string_free(out, false);
}

char *label_states(const struct view *view, const struct row *row)
{
    struct amount own = row_own(row);
    bool matters =
        own.weight && (view_percent(view, own) >= 1 || own.weight >= row->total.weight / 10);
    return matters ? attribution_bracket(&row->attribution, view_is_wall(view)) : g_strdup("");
}

static int width_with_gap(const char *safe)
{
    return *safe ? text_width(safe) + GAP : 0;
}

/* Appends a part after a gap, unless it is the first. Returns the columns taken. */
static int append_part(GString *out, size_t start, const char *safe, enum ink ink,
                       const struct text_style *style)
{
    int gap = *safe && out->len > start ? GAP : 0;
    g_string_append_len(out, "  ", gap);
    text_append_inked(out, safe, ink, style);
    return gap + text_width(safe);
}

/* The last part of a qualified name says most. */
static char *fit_name(const char *name, int width, const struct text_style *style)
{
    GString *out = g_string_new(NULL);
    bool is_qualified = strstr(name, "::") && !strpbrk(name, "(<");
    const char *least_start = name + MAX(0, text_width(name) - width);
    for (const char *next;
         is_qualified && name < least_start && (next = strstr(name, "::")) && next[2] != '{';)
        name = next + strlen("::");
    if (is_qualified)
        text_append_tail(out, name, width, style);
    else
        text_append_cut(out, name, width, style);
    return g_string_free(out, false);
}

/* Appends " › name" if there is a name and room. Returns the columns taken. */
static int append_chain_end(GString *out, const char *safe, int width,
                            const struct text_style *style)
{
    int room = width - ARROW_WIDTH;
    if (!*safe || room < MIN(text_width(safe), LEAST_CHAIN_END_WIDTH))
        return 0;
    g_autofree char *name = fit_name(safe, room, style);
    if (!g_str_equal(name, safe) && strstr(safe, "::") && !strstr(name, "::"))
        return 0; /* a bare "run" or "get" would say nothing */
    text_append_inked(out, text_glyph(style, " › ", " > "), INK_DIM, style);
    text_append_inked(out, name, INK_BOLD, style);
    return ARROW_WIDTH + text_width(name);
}

/* The columns to keep for the reason, ahead of the place's folders and the name's qualifiers. */
static int reason_width(const struct label *label)
{
    if (view_percent(label->view, label->row->attribution.folded) < 1)
        return 0;
    g_autoptr(GString) reason = g_string_new(NULL);
    attribution_append_callees(reason, &label->row->attribution, REASON_WIDTH, label->style);
    return width_with_gap(reason->str);
}

/* Leaves only the main state if `spare` columns do not hold them all, or none if not even that. */
static void fit_states(char *states, int spare)
{
    char *second = strpbrk(states, ",;");
    if (second && width_with_gap(states) > spare - LEAST_NAME_WIDTH)
        g_strlcpy(second, "]", sizeof "]");
    if (width_with_gap(states) > spare)
        *states = '\0';
}

void label_append(GString *out, const struct label *label, int width)
{
    const struct text_style *style = label->style;
    const struct row *row = label->row;
    const struct view_frame *frame = VIEW_AT(label->view, frame, row->frame);
    g_autofree char *path = label->without_place ? g_strdup("")
                                                 : label_place(label->view, row->frame,
                                                               row->kind == ROW_FRAME, style->utf8);
    g_autofree char *whole_name = text_safe(label->name, style->utf8);
    g_autofree char *leads_to = text_safe(row->leads_to ?: "", style->utf8);
    g_autofree char *states = label_states(label->view, row);
    int name_width = text_width(whole_name), least_name_width = MIN(name_width, LEAST_NAME_WIDTH);
    fit_states(states, width - width_with_gap(path_basename(path)) - least_name_width);

    const char *inlined = *leads_to          ? ""
                          : frame->tail_call ? " (tail call)"
                          : frame->inlined   ? " (inlined)"
                                             : "";
    int chain_width = *leads_to ? text_width(leads_to) + ARROW_WIDTH : 0;
    /* Where a chain ends says more than the name of the function that the place is in. */
    if (chain_width && frame->line &&
        width_with_gap(path_basename(path)) + name_width + chain_width > width)
        *whole_name = name_width = least_name_width = 0;
    int reserved = reason_width(label) + (frame->line ? MIN(chain_width, width / 2) : 0);
    int wanted = name_width + (int)strlen(inlined) + reserved;
    int room = width - width_with_gap(states);
    const char *place = width_with_gap(path) + wanted > room ? path_basename(path) : path;
    room -= width_with_gap(place);
    inlined = wanted > room ? "" : inlined;
    g_autofree char *name =
        fit_name(whole_name, MAX(room - reserved, MIN(room, least_name_width)), style);

    size_t start = out->len;
    bool stands_out = frame->user || frame->kind == FRAME_GROUP;
    width -= append_part(out, start, place, frame->user ? INK_CYAN : INK_DIM, style);
    width -= append_part(out, start, name, stands_out ? INK_BOLD : INK_PLAIN, style);
    text_append_inked(out, inlined, INK_DIM, style);
    width -= append_chain_end(out, leads_to, width - width_with_gap(states), style);
    width -= (int)strlen(inlined) + append_part(out, start, states, INK_YELLOW, style);
    g_autoptr(GString) reason = g_string_new(NULL);
    attribution_append_callees(reason, &row->attribution, width - GAP, style);
    append_part(out, start, reason->str, INK_PLAIN, style);
}
