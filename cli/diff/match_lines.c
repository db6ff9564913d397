/* A function's lines go by their numbers while the file is unchanged, and else by their text. */
#include "cli/diff/matching.h"
#include "profile/compare.h"
#include "view/names/paths.h"

/* One frame. Those that agree in function, mark and number are of one line, or of lines that read
 * alike. */
struct place {
    uint32_t function;
    const char *mark; /* the text, or the file for lines that go by number; interned */
    int64_t number;
    enum side side;
    uint32_t line, frame;
};

enum { BY_TEXT = -1 };

const char *source_text_of(const struct comparison *comparison, enum side side, uint32_t frame)
{
    const struct view_frame *at = VIEW_AT(comparison->sides[side].view, frame, frame);
    return at->line ? sources_line(comparison->sides[side].sources, at->file, at->line) : NULL;
}

const char *bare_text_of(struct comparison *comparison, enum side side, uint32_t frame)
{
    const char *text = source_text_of(comparison, side, frame);
    if (!text)
        return NULL;
    g_autoptr(GString) bare = g_string_new(NULL);
    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            g_string_append_c(bare, *text);
    return g_string_chunk_insert_const(comparison->strings, bare->str);
}

static GHashTable *index_checksums(const struct profile *profile)
{
    GHashTable *checksums = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, source); i++) {
        const struct profile_source *source = PROFILE_AT(profile, source, i);
        if (!source->newer_than_binary)
            g_hash_table_insert(checksums, (char *)source->path, (char *)source->checksum);
    }
    return checksums;
}

/* Whether a function's line numbers mean the same on both sides. */
static bool is_unchanged(const struct comparison *comparison,
                         const struct compared_function *function,
                         GHashTable *const checksums[SIDES])
{
    const struct profile_module *modules[SIDES];
    const char *sums[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (function->frame[side] == NO_INDEX)
            return true;
        const struct view *view = comparison->sides[side].view;
        const struct view_frame *frame = VIEW_AT(view, frame, function->frame[side]);
        modules[side] = view_module_of(view, frame);
        sums[side] = frame->file ? g_hash_table_lookup(checksums[side], frame->file) : NULL;
    }
    return same_build(modules[BEFORE], modules[AFTER]) ||
           (sums[BEFORE] && g_strcmp0(sums[BEFORE], sums[AFTER]) == 0);
}

static struct place place_of(struct comparison *comparison, enum side side, uint32_t frame,
                             bool shown, const bool *unchanged)
{
    const struct view_frame *at = VIEW_AT(comparison->sides[side].view, frame, frame);
    struct place place = {.function = comparison->sides[side].function_of_frame[frame],
                          .side = side,
                          .line = at->line,
                          .frame = frame};
    if (!shown || !at->file || !at->line ||
        COMPARED_AT(comparison, function, place.function)->pooled)
        return place;
    if (!unchanged[place.function] && (place.mark = bare_text_of(comparison, side, frame))) {
        place.number = BY_TEXT;
    } else if (unchanged[place.function]) {
        place.mark = g_string_chunk_insert_const(comparison->strings, path_basename(at->file));
        place.number = at->line;
    }
    return place;
}

static int compare_marks(const struct place *a, const struct place *b)
{
    int order = ASCENDING(a->function, b->function);
    if (!order && a->mark != b->mark)
        order = g_strcmp0(a->mark, b->mark);
    return order ? order : ASCENDING(a->number, b->number);
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    int order = compare_marks(a, b);
    if (!order)
        order = ASCENDING(a->side, b->side);
    return order ? order : ASCENDING(a->line, b->line);
}

static bool starts_line(const struct place *alike, size_t index)
{
    return index == 0 || alike[index].side != alike[index - 1].side ||
           alike[index].line != alike[index - 1].line;
}

/* Lines that read alike are paired in order if each side has as many, or one has none. Otherwise
 * nothing tells which is which, and they share a row. */
static void add_rows(struct comparison *comparison, const struct place *alike, size_t count,
                     double *const own_ns[SIDES])
{
    uint32_t lines[SIDES] = {0};
    for (size_t i = 0; i < count; i++)
        lines[alike[i].side] += starts_line(alike, i);
    bool apart = alike->mark && (lines[BEFORE] == lines[AFTER] || !lines[BEFORE] || !lines[AFTER]);

    uint32_t first = COMPARED_COUNT(comparison, line);
    struct compared_line added = {
        .function = alike->function, .frame = {NO_INDEX, NO_INDEX}, .known = alike->mark != NULL};
    for (uint32_t i = 0; i < (apart ? MAX(lines[BEFORE], lines[AFTER]) : 1); i++)
        g_array_append_val(comparison->line_table, added);

    struct compared_function *function = COMPARED_AT(comparison, function, alike->function);
    if (function->line_count == 0)
        function->first_line = first;
    function->line_count = COMPARED_COUNT(comparison, line) - function->first_line;

    uint32_t seen[SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        enum side side = alike[i].side;
        uint32_t frame = alike[i].frame;
        seen[side] += starts_line(alike, i);
        uint32_t row = first + (apart ? seen[side] - 1 : 0);
        comparison->sides[side].line_of_frame[frame] = row;
        struct compared_line *line = COMPARED_AT(comparison, line, row);
        if (line->frame[side] == NO_INDEX || own_ns[side][frame] > own_ns[side][line->frame[side]])
            line->frame[side] = frame;
    }
}

static bool *find_unchanged(const struct comparison *comparison)
{
    g_autoptr(GHashTable) before = index_checksums(comparison->sides[BEFORE].view->profile);
    g_autoptr(GHashTable) after = index_checksums(comparison->sides[AFTER].view->profile);
    bool *unchanged = g_new(bool, COMPARED_COUNT(comparison, function) + 1);
    for (uint32_t i = 0; i < COMPARED_COUNT(comparison, function); i++)
        unchanged[i] = is_unchanged(comparison, COMPARED_AT(comparison, function, i),
                                    (GHashTable *[]){before, after});
    return unchanged;
}

static bool *shown_frames(const struct view *view)
{
    bool *shown = g_new0(bool, VIEW_COUNT(view, frame) + 1);
    for (uint32_t node = 0; node < VIEW_COUNT(view, node); node++)
        shown[VIEW_AT(view, node, node)->frame] = true;
    return shown;
}

void match_lines(struct comparison *comparison, double *const own_ns[SIDES])
{
    g_autofree bool *unchanged = find_unchanged(comparison);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct place));
    for (enum side side = BEFORE; side < SIDES; side++) {
        uint32_t frames = VIEW_COUNT(comparison->sides[side].view, frame);
        comparison->sides[side].line_of_frame = g_new(uint32_t, frames + 1);
        /* Folded frames need no text, and theirs would be read from every header of the system. */
        g_autofree bool *shown = shown_frames(comparison->sides[side].view);
        for (uint32_t frame = 0; frame < frames; frame++) {
            struct place place = place_of(comparison, side, frame, shown[frame], unchanged);
            g_array_append_val(places, place);
        }
    }
    g_array_sort(places, compare_places);

    const struct place *sorted = (const struct place *)places->data;
    for (size_t start = 0, end = 0; start < places->len; start = end) {
        while (end < places->len && compare_marks(&sorted[start], &sorted[end]) == 0)
            end++;
        add_rows(comparison, &sorted[start], end - start, own_ns);
    }
}
