/* FILE:LINE:COLUMN: warning: MESSAGE, which is what Vim, Emacs and VS Code all take from gcc. */
#include "cli/annotate/listing.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "view/names/paths.h"

#include <stdlib.h>

enum { REASON_WIDTH = 80, TEXT_WIDTH = 100 };

static int compare_lines(const void *left, const void *right)
{
    const struct annotated_line *a = *(void *const *)left, *b = *(void *const *)right;
    return cost_order(&a->cost, &b->cost);
}

/* A lambda may share a line with its parent, so that two functions list it. */
static GPtrArray *hot_lines(const struct annotation *annotation)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *lines = g_ptr_array_new();
    for (uint32_t i = 0; i < annotation->functions->len; i++) {
        const GArray *own =
            g_array_index(annotation->functions, struct annotated_function, i).lines;
        for (uint32_t j = 0; j < own->len; j++) {
            struct annotated_line *line = &annotation->lines[g_array_index(own, uint32_t, j)];
            if (annotation_shows(annotation, cost_own(&line->cost)) && g_hash_table_add(seen, line))
                g_ptr_array_add(lines, line);
        }
    }
    g_ptr_array_sort(lines, compare_lines);
    return lines;
}

/* An editor must be able to open the path. So it is whole, and unless it goes to a terminal or has
 * a control character, its bytes stay as they are. */
static void append_path(GString *out, const struct listing *listing, const char *path,
                        const char *folder)
{
    if (folder)
        path = path_within(path, folder) ?: path;
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    g_autofree char *safe = text_safe(valid, true);
    if (!terminal_of(stdout).is_terminal && strcmp(safe, valid) == 0)
        g_string_append(out, path);
    else
        text_append_safe(out, path, listing->style.utf8);
}

static void append_message(GString *out, const struct listing *listing,
                           const struct annotated_line *line, const struct source_file *file)
{
    const struct text_style *style = &listing->style;
    const struct view *view = listing->annotation->view;
    const struct view_frame *frame = VIEW_AT(view, frame, line->frame);
    g_string_append_printf(out, "%s in ", share_of(view, cost_own(&line->cost)).text);
    text_append_safe(out, frame->name, style->utf8);

    g_autofree char *reason = attribution_describe(line->attribution, REASON_WIDTH, style);
    if (*reason)
        g_string_append_printf(out, " %s", reason);
    if (file->state != SOURCE_CURRENT)
        g_string_append_printf(out, " [the file %s]", source_state_describe(file->state));

    const char *text = sources_line(listing->annotation->sources, frame->file, frame->line);
    if (text) {
        g_autofree char *safe = g_strstrip(text_safe(text, style->utf8));
        g_string_append(out, " | ");
        text_append_cut(out, safe, TEXT_WIDTH, style);
    }
}

uint32_t list_quickfix(const struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    g_autofree char *folder = realpath(".", NULL);
    g_autoptr(GPtrArray) lines = hot_lines(annotation);
    g_autoptr(GHashTable) flagged = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) row = g_string_new(NULL);
    for (uint32_t i = 0; i < lines->len; i++) {
        const struct annotated_line *line = lines->pdata[i];
        const struct view_frame *frame = VIEW_AT(annotation->view, frame, line->frame);
        const struct source_file *file = sources_file(annotation->sources, frame->file);
        if (file->state != SOURCE_CURRENT && g_hash_table_add(flagged, (void *)file))
            note("%s %s", file->disk_path, source_state_describe(file->state));

        g_string_truncate(row, 0);
        append_path(row, listing, file->disk_path, folder);
        g_string_append_printf(row, ":%u:%u: warning: ", frame->line, MAX(frame->column, 1));
        size_t message = row->len;
        append_message(row, listing, line, file);
        /* Vim would first take anything in double quotes for the name of the file. */
        g_strdelimit(row->str + message, "\"", '\'');
        fprintf(listing->out, "%s\n", row->str);
    }
    return lines->len;
}
