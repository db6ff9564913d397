/* Chooses the source lines that a finished profile keeps. */
#include "symbols/sources.h"

#include "profile/compare.h"
#include "symbols/source_origins.h"

#include <string.h>

/* Text packs to about a third, so this takes some 5 of a sample's 80 bytes. A short run gets the
 * least budget all the same, which holds the sampled lines of most programs. */
enum { LEAST_BUDGET = 24 << 10, BUDGET_PER_SAMPLE = 16, CONTEXT_LINES = 3 };

struct kept_file {
    struct profile_source source; /* so far with no lines */
    struct source_text *text;
    bool is_system;
    GHashTable *candidates; /* an index into all of them, plus one, by line number */
    GHashTable *kept;       /* line numbers */
};

struct candidate {
    struct kept_file *file;
    uint32_t line, function_line;
    double weight;
};

struct store {
    struct profile *profile;
    GHashTable *origins;
    GHashTable *files_by_path; /* NULL for a file that is not to be kept */
    GPtrArray *files;
    GArray *candidates;
    int64_t budget;
};

static void kept_file_free(void *data)
{
    struct kept_file *file = data;
    g_free((char *)file->source.checksum);
    source_text_free(file->text);
    g_hash_table_unref(file->candidates);
    g_hash_table_unref(file->kept);
    g_free(file);
}

/* NULL if the file cannot be read, or is no longer the one whose lines the profile holds. */
static struct kept_file *kept_file_open(const struct store *store, const char *path)
{
    const struct source_origin *origin = g_hash_table_lookup(store->origins, path);
    const struct profile_source *stored = profile_find_source(store->profile, path);
    g_autoptr(SourceText) text = source_origin_read(origin, stored, path);
    if (!text)
        return NULL;
    g_autofree char *checksum = source_text_checksum(text);
    if (stored && g_strcmp0(stored->checksum, checksum) != 0)
        return NULL;
    struct kept_file *file = g_new(struct kept_file, 1);
    file->source = (struct profile_source){.path = path, .checksum = g_steal_pointer(&checksum)};
    file->source.newer_than_binary =
        stored ? stored->newer_than_binary : source_is_newer_than_binary(origin, text);
    file->text = g_steal_pointer(&text);
    file->is_system = is_system_path(path);
    file->candidates = g_hash_table_new(NULL, NULL);
    file->kept = g_hash_table_new(NULL, NULL);
    return file;
}

static struct kept_file *file_at(struct store *store, const char *path)
{
    struct kept_file *file;
    if (g_hash_table_lookup_extended(store->files_by_path, path, NULL, (void **)&file))
        return file;
    file = kept_file_open(store, path);
    g_hash_table_insert(store->files_by_path, (char *)path, file);
    if (file)
        g_ptr_array_add(store->files, file);
    return file;
}

static void add_candidate(struct store *store, const struct profile_frame *frame, double weight)
{
    struct kept_file *file = frame->file && frame->line ? file_at(store, frame->file) : NULL;
    if (!file)
        return;
    void *key = GUINT_TO_POINTER(frame->line);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(file->candidates, key));
    if (!number) {
        bool starts_here = frame->function_file == frame->file;
        struct candidate candidate = {file, frame->line, starts_here ? frame->function_line : 0, 0};
        number = g_array_append_val(store->candidates, candidate)->len;
        g_hash_table_insert(file->candidates, key, GUINT_TO_POINTER(number));
    }
    g_array_index(store->candidates, struct candidate, number - 1).weight += weight;
}

/* The share of each measure in and below each location. Recursion counts again, which is no matter
 * for a ranking. */
static double *location_weights(const struct profile *profile)
{
    g_autofree double *nodes = g_new0(double, PROFILE_COUNT(profile, node));
    double totals[MEASURES] = {0};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++)
        totals[PROFILE_AT(profile, trace, i)->measure] += PROFILE_AT(profile, trace, i)->weight;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        nodes[trace->node] += trace->weight / MAX(totals[trace->measure], 1);
    }
    double *locations = g_new0(double, PROFILE_COUNT(profile, location));
    for (uint32_t i = PROFILE_COUNT(profile, node); i-- > 0;) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        locations[node->location] += nodes[i];
        if (node->parent != NO_INDEX)
            nodes[node->parent] += nodes[i];
    }
    return locations;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->file->is_system != b->file->is_system)
        return a->file->is_system - b->file->is_system;
    return DESCENDING(a->weight, b->weight);
}

static void rank_candidates(struct store *store)
{
    const struct profile *profile = store->profile;
    g_autofree double *weights = location_weights(profile);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        for (uint32_t depth = 0; depth < location->frame_count; depth++)
            add_candidate(store, PROFILE_AT(profile, frame, location->first_frame + depth),
                          weights[i]);
    }
    g_array_sort(store->candidates, compare_candidates);
}

static void keep_line(struct store *store, struct kept_file *file, uint32_t number)
{
    const char *text = store->budget > 0 ? source_text_line(file->text, number) : NULL;
    if (text && g_hash_table_add(file->kept, GUINT_TO_POINTER(number)))
        store->budget -= strlen(text) + 1;
}

/* Sampled lines come first, since reports and diffs go by them; then what surrounds the hottest.
 * The system's headers are the same wherever they are installed, and get no context. */
static void choose_lines(struct store *store)
{
    for (guint i = 0; i < store->candidates->len; i++) {
        const struct candidate *hot = &g_array_index(store->candidates, struct candidate, i);
        keep_line(store, hot->file, hot->line);
    }
    for (guint i = 0; i < store->candidates->len; i++) {
        const struct candidate *hot = &g_array_index(store->candidates, struct candidate, i);
        if (hot->file->is_system)
            break;
        keep_line(store, hot->file, hot->function_line);
        for (int distance = -CONTEXT_LINES; distance <= CONTEXT_LINES; distance++)
            keep_line(store, hot->file, hot->line + distance);
    }
}

static void store_file(struct profile *profile, const struct kept_file *file)
{
    struct profile_source source = file->source;
    guint count = g_hash_table_size(file->kept);
    g_autofree struct profile_source_line *lines = g_new(struct profile_source_line, count);
    for (uint32_t number = 1; source.line_count < count; number++)
        if (g_hash_table_contains(file->kept, GUINT_TO_POINTER(number)))
            lines[source.line_count++] =
                (struct profile_source_line){number, source_text_line(file->text, number)};
    profile_add_source(profile, &source, lines);
}

static int64_t budget_of(const struct profile *profile)
{
    uint64_t samples = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++)
        samples += PROFILE_AT(profile, trace, i)->samples;
    return MAX(LEAST_BUDGET, MIN(samples, INT32_MAX) * BUDGET_PER_SAMPLE);
}

void profile_store_sources(struct profile *profile)
{
    g_autoptr(GHashTable) origins = source_origins_create(profile);
    g_autoptr(GHashTable) files_by_path = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(kept_file_free);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    struct store store = {profile, origins, files_by_path, files, candidates, budget_of(profile)};
    rank_candidates(&store);
    choose_lines(&store);
    for (guint i = 0; i < files->len; i++)
        store_file(profile, files->pdata[i]);
}
