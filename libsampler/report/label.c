#include "report/label.h"

#include "report/paths.h"

enum { GAP = 2, LEAST_NAME_WIDTH = 16, REASON_WIDTH = 28 };

char *label_place(const struct view *view, uint32_t frame, bool with_line, bool utf8)
{
    const struct view_frame *shown = VIEW_AT(view, frame, frame);
    enum granularity granularity = view->options->granularity;
    GString *out = g_string_new(NULL);
    if (!shown->named && !shown->file)
        return g_string_free(out, false);
    if (granularity == GRANULARITY_FILE || granularity == GRANULARITY_MODULE)
        return g_string_free(out, false);
    const struct profile_module *module = PROFILE_AT(view->profile, module, shown->module);
    if (shown->file)
        text_append_safe(out, shown->short_path, utf8);
    else if (module->path && module->kind != MODULE_ANONYMOUS)
        text_append_safe(out, path_basename(module->path), utf8);
    if (shown->file && shown->line && with_line)
        g_string_append_printf(out, ":%u", shown->line);
    return g_string_free(out, false);
}

char *label_states(const struct view *view, const struct row *row)
{
    struct amount own = row_own(row);
    GString *out = g_string_new(NULL);
    if (view_is_wall(view) && own.weight_ns &&
        (view_percent(view, own) >= 1 || own.weight_ns >= row->total.weight_ns / 10)) {
        g_string_append_c(out, '[');
        why_append_states(out, row->why.state_ns);
        g_string_append_c(out, ']');
    }
    return g_string_free(out, false);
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

void label_append(GString *out, const struct label *label, int width)
{
    const struct view *view = label->view;
    const struct text_style *style = label->style;
    const struct row *row = label->row;
    const struct view_frame *frame = VIEW_AT(view, frame, row->frame);
    g_autofree char *path =
        label->without_place ? g_strdup("")
                             : label_place(view, row->frame, row->kind == ROW_FRAME, style->utf8);
    g_autofree char *whole_name = text_safe(label->name, style->utf8);
    g_autofree char *states = label_states(view, row);
    const char *place = path, *inlined = frame->inlined ? " (inlined)" : "";

    g_autoptr(GString) reason = g_string_new(NULL);
    why_append_callees(reason, &row->why, REASON_WIDTH, style);
    int reason_width = view_percent(view, row->why.folded) >= 1 ? width_with_gap(reason->str) : 0;
    int name_width = text_width(whole_name), room = width - width_with_gap(states);
    if (width_with_gap(place) + name_width + (int)strlen(inlined) + reason_width > room)
        place = path_basename(path);
    room -= width_with_gap(place);
    if (name_width + (int)strlen(inlined) + reason_width > room)
        inlined = "";
    name_width = MIN(name_width, MAX(room - reason_width, MIN(room, LEAST_NAME_WIDTH)));
    if (name_width < MIN(text_width(whole_name), LEAST_NAME_WIDTH) && *states) {
        name_width = MIN(text_width(whole_name), room + width_with_gap(states));
        *states = '\0';
    }
    g_autofree char *name = fit_name(whole_name, name_width, style);

    size_t start = out->len;
    width -= append_part(out, start, place, frame->user ? INK_CYAN : INK_DIM, style);
    width -= append_part(out, start, name,
                         frame->user || frame->kind == FRAME_GROUP ? INK_BOLD : INK_PLAIN, style);
    text_append_inked(out, inlined, INK_DIM, style);
    width -= strlen(inlined) + append_part(out, start, states, INK_YELLOW, style);
    g_string_truncate(reason, 0);
    why_append_callees(reason, &row->why, width - GAP, style);
    append_part(out, start, reason->str, INK_PLAIN, style);
}
