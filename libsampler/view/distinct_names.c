#include "view/distinct_names.h"

#include "view/names/names.h"
#include "view/names/paths.h"

enum { MOST_DETAILS = 6, MOST_ARGUMENTS = 6, MOST_DEPTH = 4 };

struct parts {
    char *name;
    GArray *details;
};

/* How many levels of brackets to show of each argument of each detail; 0 leaves it out. */
struct choice {
    uint8_t depth[MOST_DETAILS][MOST_ARGUMENTS];
};

/* Appends a type without its namespaces, and without what is `depth` or more brackets deep. */
static void append_type(GString *out, const char *at, const char *end, int depth)
{
    size_t word_start = out->len;
    while (at < end) {
        if (g_str_has_prefix(at, "::")) {
            g_string_truncate(out, word_start);
            at += 2;
        } else if (g_str_has_prefix(at, " >")) {
            at++;
        } else if (strchr("<(", *at) &&
                   (depth == 1 || g_str_has_prefix(name_skip_group(at), "::"))) {
            at = name_skip_group(at);
        } else {
            depth += (strchr(">)", *at) != NULL) - (strchr("<(", *at) != NULL);
            g_string_append_c(out, *at);
            if (!g_ascii_isalnum(*at) && *at != '_')
                word_start = out->len;
            at++;
        }
    }
}

static void append_detail(GString *out, const char *text, const uint8_t depths[MOST_ARGUMENTS])
{
    static const uint8_t nothing[MOST_ARGUMENTS];
    if (memcmp(depths, nothing, sizeof nothing) == 0)
        return;
    const char *close = name_skip_group(text) - 1;
    if (!strchr("<([", *text) || close == text) {
        g_string_append(out, text);
        return;
    }
    g_string_append_c(out, *text);
    bool skipping = false;
    const char *at = text + 1;
    for (size_t i = 0; at < close; i++) {
        const char *end = at;
        while (end < close && *end != ',')
            end = strchr("<([{", *end) ? name_skip_group(end) : end + 1;
        int depth = i < MOST_ARGUMENTS ? depths[i] : 0;
        if (depth || !skipping)
            g_string_append_printf(out, "%s%s", i ? ", " : "", depth ? "" : "...");
        if (depth)
            append_type(out, at + (*at == ' '), MIN(end, close), depth);
        skipping = !depth;
        at = end < close ? end + 1 : close;
    }
    g_string_append(out, close);
}

static char *spell(const struct parts *parts, const struct choice *choice)
{
    GString *out = g_string_new(NULL);
    size_t copied = 0, length = strlen(parts->name);
    for (size_t i = 0; i < MIN(parts->details->len, MOST_DETAILS); i++) {
        const struct name_detail *detail = &g_array_index(parts->details, struct name_detail, i);
        size_t position = CLAMP(detail->position, copied, length);
        g_string_append_len(out, parts->name + copied, position - copied);
        copied = position;
        append_detail(out, detail->text, choice->depth[i]);
    }
    g_string_append(out, parts->name + copied);
    g_string_replace(out, "basic_string", "string", 0);
    return g_string_free(out, false);
}

static size_t count_distinct(const struct parts *parts, size_t count, const struct choice *choice)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(seen, spell(&parts[i], choice));
    return g_hash_table_size(seen);
}

/* Tries each argument, the plainest first, and keeps those that tell more names apart. */
static struct choice choose(const struct parts *parts, size_t count)
{
    struct choice choice = {0};
    size_t distinct = count_distinct(parts, count, &choice);
    for (int depth = 1; depth <= MOST_DEPTH; depth++) {
        for (size_t i = 0; i < MOST_DETAILS * MOST_ARGUMENTS && distinct < count; i++) {
            struct choice trial = choice;
            trial.depth[i / MOST_ARGUMENTS][i % MOST_ARGUMENTS] = depth;
            size_t now = count_distinct(parts, count, &trial);
            if (now > distinct) {
                distinct = now;
                choice = trial;
            }
        }
    }
    return choice;
}

char **names_told_apart(const char *const *functions, size_t count)
{
    g_autofree struct parts *parts = g_new0(struct parts, count);
    for (size_t i = 0; i < count; i++)
        parts[i].name = name_take_apart(functions[i], &parts[i].details);
    struct choice choice = choose(parts, count);
    char **names = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        names[i] = spell(&parts[i], &choice);
        g_free(parts[i].name);
        g_array_unref(parts[i].details);
    }
    return names;
}

/* Frames that might be taken for one another. Lambdas and library functions are told apart well
 * enough by their lines. */
static char *likeness(const struct view_frame *frame)
{
    bool by_line = !frame->user || name_is_nameless(frame->name);
    return by_line && frame->file
               ? g_strdup_printf("%s\n%s:%u", frame->name, frame->file, frame->line)
               : g_strdup(frame->name);
}

static void tell_apart(GHashTable *names, const struct view *view, const GArray *alike)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    uint32_t module = VIEW_AT(view, frame, g_array_index(alike, uint32_t, 0))->module;
    bool modules_differ = false;
    for (uint32_t i = 0; i < alike->len; i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, g_array_index(alike, uint32_t, i));
        if (g_hash_table_contains(slots, GUINT_TO_POINTER(frame->function)))
            continue;
        g_hash_table_insert(slots, GUINT_TO_POINTER(frame->function),
                            GUINT_TO_POINTER(functions->len));
        g_ptr_array_add(functions, (void *)frame->full_name);
        modules_differ |= frame->module != module;
    }
    if (functions->len < 2)
        return;
    g_auto(GStrv) longer = names_told_apart((const char *const *)functions->pdata, functions->len);
    for (uint32_t i = 0; i < alike->len; i++) {
        uint32_t index = g_array_index(alike, uint32_t, i);
        const struct view_frame *frame = VIEW_AT(view, frame, index);
        const char *name =
            longer[GPOINTER_TO_UINT(g_hash_table_lookup(slots, GUINT_TO_POINTER(frame->function)))];
        const char *path = PROFILE_AT(view->profile, module, frame->module)->path;
        if (view->options->full_names || !strpbrk(frame->full_name, "<([{."))
            name = frame->name;
        /* A row with no file shows its module anyway. */
        bool needs_module = modules_differ && frame->file && path && strcmp(name, frame->name) == 0;
        g_hash_table_insert(names, GUINT_TO_POINTER(index),
                            needs_module ? g_strdup_printf("%s [%s]", name, path_basename(path))
                                         : g_strdup(name));
    }
}

GHashTable *distinct_names(const struct view *view, const GArray *frames)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (granularity_is_place(view->options->granularity))
        return names;
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < frames->len; i++) {
        uint32_t index = g_array_index(frames, uint32_t, i);
        const struct view_frame *frame = VIEW_AT(view, frame, index);
        if (!frame->named)
            continue;
        g_autofree char *key = likeness(frame);
        GArray *alike = g_hash_table_lookup(groups, key);
        if (!alike) {
            alike = g_array_new(false, false, sizeof(uint32_t));
            g_hash_table_insert(groups, g_steal_pointer(&key), alike);
        }
        g_array_append_val(alike, index);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, groups);
    for (void *alike; g_hash_table_iter_next(&each, NULL, &alike);)
        tell_apart(names, view, alike);
    return names;
}
