#include "cli/page/listings.h"

#include "cli/export/facts.h"
#include "profile/compare.h"
#include "view/numbering.h"
#include "view/text.h"

enum { CONTEXT_LINES = 12, LONGEST_LINE = 400 };

struct listing {
    const struct source_file *source;
    char *short_path;
    const char *side;
    GArray *wanted; /* of line numbers, in any order */
};

struct listings {
    GHashTable *sources; /* of each profile */
    numbering numbers;
    GArray *files; /* of struct listing */
};

static void listing_clear(void *data)
{
    struct listing *listing = data;
    g_free(listing->short_path);
    g_array_unref(listing->wanted);
}

struct listings *listings_create(void)
{
    struct listings *listings = g_new0(struct listings, 1);
    listings->sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sources_destroy);
    listings->files = g_array_new(false, false, sizeof(struct listing));
    g_array_set_clear_func(listings->files, listing_clear);
    return listings;
}

void listings_destroy(struct listings *listings)
{
    g_array_unref(listings->files);
    numbering_clear(&listings->numbers);
    g_hash_table_unref(listings->sources);
    g_free(listings);
}

static struct sources *sources_of(struct listings *listings, const struct view *view)
{
    struct sources *sources = g_hash_table_lookup(listings->sources, view->profile);
    if (!sources) {
        sources = view_options_sources(view->options, view->profile);
        g_hash_table_insert(listings->sources, (void *)view->profile, sources);
    }
    return sources;
}

static uint32_t add_file(struct listings *listings, const struct view *view, const char *file,
                         const char *short_path, const char *side)
{
    const struct source_file *source = sources_file(sources_of(listings, view), file);
    uint32_t number = number_of(&listings->numbers, (struct key){source, g_intern_string(side), 0});
    if (number == listings->files->len) {
        struct listing listing = {source, g_strdup(short_path ?: file), side,
                                  g_array_new(false, false, sizeof(uint32_t))};
        g_array_append_val(listings->files, listing);
    }
    return number;
}

static void want_line(struct listings *listings, uint32_t number, uint32_t line)
{
    if (line)
        g_array_append_val(g_array_index(listings->files, struct listing, number).wanted, line);
}

uint32_t listings_add(struct listings *listings, const struct view *view,
                      const struct view_frame *frame, const char *side)
{
    if (!frame->file)
        return NO_INDEX;
    uint32_t number = add_file(listings, view, frame->file, frame->short_path, side);
    want_line(listings, number, frame->line);
    want_line(listings, number, frame->line ? first_line_of(view, frame) : 0);
    return number;
}

uint32_t listings_add_survivor(struct listings *listings, const struct view *view,
                               const struct survivor *survivor)
{
    uint32_t number = add_file(listings, view, survivor->file, survivor->short_path, "after");
    want_line(listings, number, survivor->line);
    want_line(listings, number, survivor->line + CONTEXT_LINES);
    return number;
}

/* Tabs stay, for the page to lay out. */
static void put_line(json_stream *json, uint32_t number, const char *text)
{
    bool is_long = g_utf8_strlen(text, -1) > LONGEST_LINE;
    g_autofree char *cut = is_long ? g_utf8_substring(text, 0, LONGEST_LINE) : NULL;
    g_auto(GStrv) pieces = g_strsplit(cut ?: text, "\t", -1);
    g_autoptr(GString) safe = g_string_new(NULL);
    for (char **piece = pieces; *piece; piece++) {
        text_append_safe(safe, *piece, true);
        g_string_append(safe, piece[1] ? "\t" : is_long ? "…" : "");
    }
    char key[16];
    snprintf(key, sizeof key, "%u", number);
    json_put_text(json, key, safe->str);
}

static int ascending(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return ASCENDING(a, b);
}

static void put_lines(json_stream *json, const struct listing *listing)
{
    g_array_sort(listing->wanted, ascending);
    json_open_object(json, "lines");
    int64_t line = 1;
    for (guint i = 0; i < listing->wanted->len; i++) {
        int64_t wanted = g_array_index(listing->wanted, uint32_t, i);
        int64_t last = MIN(wanted + CONTEXT_LINES, listing->source->last_line);
        for (line = MAX(line, wanted - CONTEXT_LINES); line <= last; line++) {
            const char *text = source_file_line(listing->source, line);
            if (text)
                put_line(json, line, text);
        }
    }
    json_close(json);
}

static void put_note(json_stream *json, enum source_state state)
{
    const char *remedy = state == SOURCE_MISSING ? "; --source-map says where it is now" : NULL;
    g_autofree char *note = g_strconcat(source_state_describe(state) ?: "", remedy, NULL);
    json_put_text(json, "note", note);
}

void listings_put(json_stream *json, const char *key, const struct listings *listings)
{
    json_open_array(json, key);
    for (guint i = 0; i < listings->files->len; i++) {
        const struct listing *listing = &g_array_index(listings->files, struct listing, i);
        json_open_object(json, NULL);
        json_put_label(json, "path", listing->source->path);
        json_put_label(json, "shortPath", listing->short_path);
        json_put_text(json, "side", listing->side);
        put_note(json, listing->source->state);
        json_put_bool(json, "mayNotMatch", listing->source->state == SOURCE_NEWER);
        put_lines(json, listing);
        json_close(json);
    }
    json_close(json);
}
