/* A function keeps its whole name and its file if it can. What is left is matched by the short
 * name, and what is left then by its source text. */
#include "cli/diff/matching.h"
#include "view/names/names.h"
#include "view/names/paths.h"

/* What one function of one view is known by. The strings are the comparison's one copy of each. */
struct identity {
    uint32_t frame;
    const char *exact; /* NULL if a rebuild could give it to another function */
    const char *loose;
    bool pooled; /* it stands for its whole module, and `loose` names that */
    const char *key;
};

struct matcher {
    struct comparison *comparison;
    struct identity *identities[SIDES]; /* for each function of the view */
    GHashTable *modules[SIDES];         /* by base name */
};

bool same_build(const struct profile_module *a, const struct profile_module *b)
{
    if (!a || !b || a->kind != b->kind || a->kind == MODULE_ANONYMOUS)
        return false;
    if (a->build_id || b->build_id)
        return g_strcmp0(a->build_id, b->build_id) == 0;
    return a->file_size == b->file_size && a->file_mtime_ns == b->file_mtime_ns;
}

static const char *base_name(const char *path)
{
    return path ? path_basename(path) : "";
}

/* Takes `text` over. */
static const char *intern(struct matcher *matcher, char *text)
{
    g_autofree char *taken = text;
    return g_string_chunk_insert_const(matcher->comparison->strings, taken);
}

/* Stands in for a name, because the program under test is often renamed: app.old, app.new. */
#define THE_PROGRAM "the program"

static GHashTable *index_modules(const struct profile *profile)
{
    GHashTable *modules = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++) {
        struct profile_module *module = PROFILE_AT(profile, module, i);
        g_hash_table_insert(modules, (char *)base_name(module->path), module);
    }
    return modules;
}

static void pair_renamed_programs(struct matcher *matcher, enum side side)
{
    const struct profile *profile = matcher->comparison->sides[side].view->profile;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++) {
        struct profile_module *module = PROFILE_AT(profile, module, i);
        if (module->is_executable &&
            !g_hash_table_contains(matcher->modules[other_side(side)], base_name(module->path)))
            g_hash_table_insert(matcher->modules[side], THE_PROGRAM, module);
    }
}

static bool has_names(const struct profile_module *module)
{
    return module->symbols >= SYMBOLS_TABLE;
}

/* An offset means nothing in another build, and a name nothing to a side that has none. Such code
 * can be compared only as a whole module. */
static bool identify_by_module(struct matcher *matcher, enum side side, struct identity *identity)
{
    const struct view *view = matcher->comparison->sides[side].view;
    const struct view_frame *frame = VIEW_AT(view, frame, identity->frame);
    const struct profile_module *module = view_module_of(view, frame);
    if (!module)
        return false;

    GHashTable *others = matcher->modules[other_side(side)];
    const char *name = base_name(module->path);
    if (module->is_executable && !g_hash_table_contains(others, name) &&
        g_hash_table_contains(others, THE_PROGRAM))
        name = THE_PROGRAM;
    const struct profile_module *other = g_hash_table_lookup(others, name);
    if (!other || (frame->named && has_names(other)))
        return false;

    identity->pooled = !same_build(module, other) || has_names(module) != has_names(other);
    const char *offset = strrchr(frame->name, '+');
    identity->loose =
        intern(matcher, identity->pooled ? g_strdup_printf("[%s]", name)
                                         : g_strconcat(name, offset ? offset : frame->name, NULL));
    return true;
}

static void identify(struct matcher *matcher, enum side side, struct identity *identity)
{
    const struct view *view = matcher->comparison->sides[side].view;
    const struct view_frame *frame = VIEW_AT(view, frame, identity->frame);
    if (granularity_is_place(view->options->granularity)) {
        identity->exact = intern(matcher, g_strconcat(frame->full_name, "\n", NULL));
        identity->loose = intern(matcher, g_strdup(base_name(frame->full_name)));
        return;
    }
    if (identify_by_module(matcher, side, identity))
        return;

    bool is_long = frame->named && view->options->full_names;
    identity->loose = intern(matcher, is_long ? name_shorten(frame->name) : g_strdup(frame->name));
    /* Lambdas, closures and OpenMP bodies go by numbers, which shift when one is added. */
    if (strchr(identity->loose, '{'))
        return;
    const struct profile_frame *symbol = view_symbol_of(view, frame);
    g_autofree char *whole = name_without_clone(frame->full_name);
    identity->exact = intern(
        matcher, g_strconcat(whole, "\n", base_name(symbol ? symbol->function_file : NULL), NULL));
}

static void identify_all(struct matcher *matcher, enum side side)
{
    const struct view *view = matcher->comparison->sides[side].view;
    struct identity *identities = g_new0(struct identity, view->function_count + 1);
    for (uint32_t frame = 0; frame < VIEW_COUNT(view, frame); frame++) {
        struct identity *identity = &identities[VIEW_AT(view, frame, frame)->function];
        if (identity->loose)
            continue;
        identity->frame = frame;
        identify(matcher, side, identity);
    }
    matcher->identities[side] = identities;
}

static uint32_t function_count(const struct matcher *matcher, enum side side)
{
    return matcher->comparison->sides[side].view->function_count;
}

static struct identity *identity_of(const struct matcher *matcher, enum side side, uint32_t frame)
{
    const struct view *view = matcher->comparison->sides[side].view;
    return &matcher->identities[side][VIEW_AT(view, frame, frame)->function];
}

static void choose_keys(struct matcher *matcher, enum side side)
{
    enum side other = other_side(side);
    g_autoptr(GHashTable) on_other_side = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < function_count(matcher, other); i++)
        g_hash_table_add(on_other_side, (char *)matcher->identities[other][i].exact);
    for (uint32_t i = 0; i < function_count(matcher, side); i++) {
        struct identity *identity = &matcher->identities[side][i];
        bool exact = identity->exact && g_hash_table_contains(on_other_side, identity->exact);
        identity->key = exact ? identity->exact : identity->loose;
    }
}

/* The lines of a function that only one side has. */
struct stray {
    GHashTable *texts;
    GArray *frames;
    const char *hottest_text;
    double own_ns, hottest_ns;
};

static void stray_destroy(void *data)
{
    struct stray *stray = data;
    g_hash_table_unref(stray->texts);
    g_array_unref(stray->frames);
    g_free(stray);
}

static struct stray *stray_for(GHashTable *strays, const char *key)
{
    struct stray *stray = g_hash_table_lookup(strays, key);
    if (!stray) {
        stray = g_new0(struct stray, 1);
        stray->texts = g_hash_table_new(NULL, NULL);
        stray->frames = g_array_new(false, false, sizeof(uint32_t));
        g_hash_table_insert(strays, (char *)key, stray);
    }
    return stray;
}

/* By key. */
static GHashTable *find_strays(struct matcher *matcher, enum side side, const double *own_ns)
{
    enum { SHORTEST_TELLING_TEXT = 6 };
    enum side other = other_side(side);
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < function_count(matcher, other); i++)
        g_hash_table_add(matched, (char *)matcher->identities[other][i].key);

    GHashTable *strays = g_hash_table_new_full(NULL, NULL, NULL, stray_destroy);
    const struct view *view = matcher->comparison->sides[side].view;
    for (uint32_t frame = 0; frame < VIEW_COUNT(view, frame); frame++) {
        const char *key = identity_of(matcher, side, frame)->key;
        if (own_ns[frame] == 0 || g_hash_table_contains(matched, key))
            continue;
        struct stray *stray = stray_for(strays, key);
        stray->own_ns += own_ns[frame];
        const char *text = bare_text_of(matcher->comparison, side, frame);
        if (!text)
            continue;
        g_hash_table_add(stray->texts, (char *)text);
        g_array_append_val(stray->frames, frame);
        if (own_ns[frame] > stray->hottest_ns && strlen(text) >= SHORTEST_TELLING_TEXT) {
            stray->hottest_ns = own_ns[frame];
            stray->hottest_text = text;
        }
    }
    return strays;
}

static bool is_mostly_in(struct matcher *matcher, enum side side, const struct stray *stray,
                         const double *own_ns, const struct stray *other)
{
    double shared_ns = 0;
    for (uint32_t i = 0; i < stray->frames->len; i++) {
        uint32_t frame = g_array_index(stray->frames, uint32_t, i);
        if (g_hash_table_contains(other->texts, bare_text_of(matcher->comparison, side, frame)))
            shared_ns += own_ns[frame];
    }
    return shared_ns > stray->own_ns / 2;
}

/* The key of the heaviest stray that has each text. */
static GHashTable *index_texts(GHashTable *strays)
{
    GHashTable *key_of_text = g_hash_table_new(NULL, NULL);
    GHashTableIter each_stray, each_text;
    void *key, *value, *text;
    g_hash_table_iter_init(&each_stray, strays);
    while (g_hash_table_iter_next(&each_stray, &key, &value)) {
        const struct stray *stray = value;
        g_hash_table_iter_init(&each_text, stray->texts);
        while (g_hash_table_iter_next(&each_text, &text, NULL)) {
            const struct stray *rival =
                g_hash_table_lookup(strays, g_hash_table_lookup(key_of_text, text));
            if (!rival || rival->own_ns < stray->own_ns)
                g_hash_table_insert(key_of_text, text, key);
        }
    }
    return key_of_text;
}

/* A function that went and one that came are one, if each spent most of its time on lines that the
 * other has too. */
static void follow_renames(struct matcher *matcher, double *const own_ns[SIDES])
{
    g_autoptr(GHashTable) gone = find_strays(matcher, BEFORE, own_ns[BEFORE]);
    g_autoptr(GHashTable) come = find_strays(matcher, AFTER, own_ns[AFTER]);
    g_autoptr(GHashTable) key_of_text = index_texts(gone);
    for (uint32_t i = 0; i < function_count(matcher, AFTER); i++) {
        struct identity *identity = &matcher->identities[AFTER][i];
        const struct stray *later = g_hash_table_lookup(come, identity->key);
        const char *key = later ? g_hash_table_lookup(key_of_text, later->hottest_text) : NULL;
        const struct stray *earlier = g_hash_table_lookup(gone, key);
        if (key && is_mostly_in(matcher, AFTER, later, own_ns[AFTER], earlier) &&
            is_mostly_in(matcher, BEFORE, earlier, own_ns[BEFORE], later))
            identity->key = key;
    }
}

/* The later side comes first, so that a function goes by the name that it has now. */
static void add_rows(struct matcher *matcher, enum side side, const double *own_ns,
                     GHashTable *row_of_key)
{
    struct comparison *comparison = matcher->comparison;
    const struct view *view = comparison->sides[side].view;
    uint32_t *rows = g_new(uint32_t, VIEW_COUNT(view, frame) + 1);
    for (uint32_t frame = 0; frame < VIEW_COUNT(view, frame); frame++) {
        const struct identity *identity = identity_of(matcher, side, frame);
        const char *name = identity->pooled ? identity->loose : VIEW_AT(view, frame, frame)->name;
        if (!g_hash_table_contains(row_of_key, identity->key)) {
            g_hash_table_insert(row_of_key, (char *)identity->key,
                                GUINT_TO_POINTER(COMPARED_COUNT(comparison, function)));
            struct compared_function added = {
                .name = name, .pooled = identity->pooled, .frame = {NO_INDEX, NO_INDEX}};
            g_array_append_val(comparison->function_table, added);
        }
        rows[frame] = GPOINTER_TO_UINT(g_hash_table_lookup(row_of_key, identity->key));
        struct compared_function *function = COMPARED_AT(comparison, function, rows[frame]);
        if (function->frame[side] == NO_INDEX || own_ns[frame] > own_ns[function->frame[side]])
            function->frame[side] = frame;
        if (side == BEFORE && function->frame[AFTER] != NO_INDEX &&
            identity_of(matcher, AFTER, function->frame[AFTER])->loose != identity->loose)
            function->former_name = name;
    }
    comparison->sides[side].function_of_frame = rows;
}

void match_functions(struct comparison *comparison, double *const own_ns[SIDES])
{
    struct matcher matcher = {.comparison = comparison};
    for (enum side side = BEFORE; side < SIDES; side++)
        matcher.modules[side] = index_modules(comparison->sides[side].view->profile);
    for (enum side side = BEFORE; side < SIDES; side++)
        pair_renamed_programs(&matcher, side);
    for (enum side side = BEFORE; side < SIDES; side++)
        identify_all(&matcher, side);
    for (enum side side = BEFORE; side < SIDES; side++)
        choose_keys(&matcher, side);
    follow_renames(&matcher, own_ns);

    g_autoptr(GHashTable) row_of_key = g_hash_table_new(NULL, NULL);
    add_rows(&matcher, AFTER, own_ns[AFTER], row_of_key);
    add_rows(&matcher, BEFORE, own_ns[BEFORE], row_of_key);
    for (enum side side = BEFORE; side < SIDES; side++) {
        g_free(matcher.identities[side]);
        g_hash_table_unref(matcher.modules[side]);
    }
}
