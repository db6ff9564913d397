#include "cli/page/survivors.h"

#include "view/names/paths.h"

/* The later program's file of the same path, or else its only one of that name. A file that has no
 * samples left is taken to be in its old place if any other of the user's is. */
static struct survivor later_file(const struct comparison *comparison,
                                  const struct view_frame *earlier)
{
    const struct view *view = comparison->sides[AFTER].view;
    const struct profile *before = comparison->sides[BEFORE].view->profile;
    const struct view_frame *namesake = NULL;
    bool ambiguous = false, same_tree = false;
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        if (!frame->user || !frame->file)
            continue;
        if (g_str_equal(frame->file, earlier->file))
            return (struct survivor){frame->file, frame->short_path, 0};
        same_tree = same_tree || profile_find_source(before, frame->file);
        if (g_str_equal(path_basename(frame->file), path_basename(earlier->file))) {
            ambiguous |= namesake && namesake->file != frame->file;
            namesake = frame;
        }
    }
    if (same_tree)
        return (struct survivor){earlier->file, earlier->short_path, 0};
    return namesake && !ambiguous ? (struct survivor){namesake->file, namesake->short_path, 0}
                                  : (struct survivor){0};
}

/* Matches a line that has the name and its parameters, with only words and type marks before them,
 * and that is no statement. */
static GRegex *definition_pattern(const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "^(?!\\s*(?:return|call|else|if|for|while|//|/?\\*))(?:__attribute__ ?\\(\\(.*?\\)\\)|"
        "func "
        "\\(.*?\\)|pub\\(\\w+\\)|[\\w\\s:<>,*&\\[\\]\"])*?(?<!\\w)%s\\s*(?:<.*>)?\\((?!.*;\\s*$)",
        escaped);
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

struct survivor survivor_of(const struct comparison *comparison, uint32_t frame)
{
    const struct view *view = comparison->sides[BEFORE].view;
    const struct view_frame *earlier = VIEW_AT(view, frame, frame);
    struct survivor survivor =
        earlier->file ? later_file(comparison, earlier) : (struct survivor){0};
    const char *whole = view_short_name(view, frame), *colon = strrchr(whole, ':');
    const char *name = colon ? colon + 1 : whole;
    g_autoptr(GRegex) pattern = survivor.file ? definition_pattern(name) : NULL;
    if (!pattern)
        return (struct survivor){0};
    const struct source_file *file = sources_file(comparison->sides[AFTER].sources, survivor.file);
    int64_t nearest = INT64_MAX;
    for (uint32_t line = 1; line <= file->last_line; line++) {
        const char *text = source_file_line(file, line);
        int64_t distance = ABS((int64_t)line - earlier->line);
        if (text && distance < nearest && strstr(text, name) &&
            g_regex_match(pattern, text, 0, NULL)) {
            nearest = distance;
            survivor.line = line;
        }
    }
    return survivor.line ? survivor : (struct survivor){0};
}
