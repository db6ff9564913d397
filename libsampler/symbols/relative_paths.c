#include "symbols/relative_paths.h"

#include "symbols/lookup/source_text.h"
#include "symbols/lookup/system_paths.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_CLUES = 16, MOST_FOLDERS_UP = 4, MOST_SUBFOLDERS = 256, LINES_OF_A_SIGNATURE = 3 };
enum { FITS_SOMEWHERE = 1, FITS_AT_ITS_LINE = 2 };

/* A function that the file must have. */
struct clue {
    const char *function;
    uint32_t line;
};

/* One module's use of a relative path; or one unit's, if that was compiled from it. */
struct use {
    const char *path;
    uint32_t module, unit;
    struct clue clues[MOST_CLUES];
    unsigned clue_count;
    bool is_found;
    const char *resolved;
};

struct uses {
    struct profile *profile;
    GHashTable *by_path; /* arrays of struct use, by interned path */
};

static struct use *use_of(struct uses *uses, const struct answer *answer,
                          const struct found_place *place, const char *path)
{
    if (!path || *path == '/' || *path == '<')
        return NULL;
    GArray *list = g_hash_table_lookup(uses->by_path, path);
    if (!list)
        g_hash_table_insert(uses->by_path, (char *)path,
                            list = g_array_new(false, false, sizeof(struct use)));
    bool is_units_own = place->unit_name && g_str_equal(basename(path), basename(place->unit_name));
    struct use key = {path, answer->module, is_units_own ? place->unit : NO_INDEX,
                      .resolved = path};
    for (guint i = 0; i < list->len; i++) {
        struct use *use = &g_array_index(list, struct use, i);
        if (use->module == key.module && use->unit == key.unit)
            return use;
    }
    return &g_array_index(g_array_append_val(list, key), struct use, list->len - 1);
}

static void add_clue(struct use *use, const struct profile_frame *frame)
{
    if (!use || !frame->function || use->clue_count == MOST_CLUES)
        return;
    for (unsigned i = 0; i < use->clue_count; i++)
        if (use->clues[i].function == frame->function)
            return;
    use->clues[use->clue_count++] = (struct clue){frame->function, frame->function_line};
}

static void gather(struct uses *uses, const struct answer *answer, struct found_place *place)
{
    for (uint32_t i = 0; i < place->frame_count; i++) {
        const struct profile_frame *frame = &answer->frames[place->first_frame + i];
        use_of(uses, answer, place, frame->file);
        add_clue(use_of(uses, answer, place, frame->function_file), frame);
    }
}

static void rewrite(struct uses *uses, const struct answer *answer, struct found_place *place)
{
    const struct use *use;
    for (uint32_t i = 0; i < place->frame_count; i++) {
        struct profile_frame *frame = &answer->frames[place->first_frame + i];
        if ((use = use_of(uses, answer, place, frame->file)))
            frame->file = use->resolved;
        if ((use = use_of(uses, answer, place, frame->function_file)))
            frame->function_file = use->resolved;
    }
    if ((use = use_of(uses, answer, place, place->target.definition.file)))
        place->target.definition.file = use->resolved;
}

static void for_each_place(struct uses *uses, GPtrArray *answers,
                           void (*visit)(struct uses *, const struct answer *,
                                         struct found_place *))
{
    for (guint i = 0; i < answers->len; i++) {
        const struct answer *answer = answers->pdata[i];
        const struct profile_module *module = PROFILE_AT(uses->profile, module, answer->module);
        if (module->kind == MODULE_FILE && !is_system_path(module->path))
            for (uint32_t j = 0; j < answer->place_count; j++)
                visit(uses, answer, &answer->places[j]);
    }
}

/* "rank" of "shop::rank<int>(int)". */
static char *bare_name(const char *function)
{
    const char *end = function + strcspn(function, "<(|"), *start;
    for (start = end; start > function && (g_ascii_isalnum(start[-1]) || start[-1] == '_');)
        start--;
    return g_strndup(start, end - start);
}

static unsigned fit_of_clue(struct source_text *text, struct clue clue)
{
    g_autofree char *name = bare_name(clue.function);
    if (!*name)
        return 0;
    for (int distance = -LINES_OF_A_SIGNATURE; clue.line && distance <= LINES_OF_A_SIGNATURE;
         distance++) {
        const char *line = source_text_line(text, clue.line + distance);
        if (line && strcasestr(line, name))
            return FITS_AT_ITS_LINE;
    }
    for (uint32_t number = 1; number <= source_text_line_count(text); number++)
        if (strcasestr(source_text_line(text, number), name))
            return FITS_SOMEWHERE;
    return 0;
}

struct candidate {
    char *path;
    unsigned fit;
};

/* Of two that fit equally, the first stays. */
static void try_folder(struct candidate *best, const struct use *use, const char *folder)
{
    g_autofree char *joined = g_build_filename(folder, use->path, NULL);
    g_autoptr(SourceText) text = source_text_read(joined);
    unsigned fit = text && !use->clue_count ? FITS_SOMEWHERE : 0;
    for (unsigned i = 0; text && i < use->clue_count; i++)
        fit += fit_of_clue(text, use->clues[i]);
    if (fit > best->fit) {
        g_free(best->path);
        *best = (struct candidate){g_canonicalize_filename(joined, NULL), fit};
    }
}

static void try_subfolders(struct candidate *best, const struct use *use, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *name;
    for (int i = 0; listing && i < MOST_SUBFOLDERS && (name = g_dir_read_name(listing)); i++) {
        g_autofree char *subfolder = g_build_filename(folder, name, NULL);
        try_folder(best, use, subfolder);
    }
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void find_file(struct profile *profile, struct use *use, bool has_namesake)
{
    struct candidate best = {0};
    g_autofree char *beside = g_path_get_dirname(PROFILE_AT(profile, module, use->module)->path);
    g_autoptr(GString) folder = g_string_new(beside);
    for (int i = 0; i <= MOST_FOLDERS_UP; i++, g_string_append(folder, "/.."))
        try_folder(&best, use, folder->str);
    try_folder(&best, use, ".");
    if (PROFILE_COUNT(profile, run) && PROFILE_AT(profile, run, 0)->directory)
        try_folder(&best, use, PROFILE_AT(profile, run, 0)->directory);
    /* Parts that were each built in their own folder. So far afield, every clue must fit. */
    unsigned perfect = FITS_AT_ITS_LINE * use->clue_count;
    if (has_namesake && best.fit < perfect) {
        unsigned fit = best.fit;
        best.fit = perfect - 1;
        g_autofree char *above = g_path_get_dirname(beside);
        try_subfolders(&best, use, beside);
        try_subfolders(&best, use, above);
        best.fit = best.fit == perfect ? perfect : fit;
    }
    use->is_found = best.fit > 0;
    if (use->is_found && !is_same_file(best.path, use->path))
        use->resolved = profile_intern(profile, best.path);
    g_free(best.path);
}

static bool have_a_function_in_common(const struct use *a, const struct use *b)
{
    for (unsigned i = 0; i < a->clue_count; i++)
        for (unsigned j = 0; j < b->clue_count; j++)
            if (a->clues[i].function == b->clues[j].function &&
                a->clues[i].line == b->clues[j].line)
                return true;
    return false;
}

static const struct profile_module *module_of(const struct profile *profile, const struct use *use)
{
    return PROFILE_AT(profile, module, use->module);
}

/* Two builds of one program have one file, and so have two modules that inline one header. */
static bool is_probably_same_file(const struct profile *profile, const struct use *a,
                                  const struct use *b)
{
    if (a->module != b->module && module_of(profile, a)->path == module_of(profile, b)->path)
        return true;
    if (a->module == b->module && (a->unit == NO_INDEX || b->unit == NO_INDEX))
        return true;
    return a->unit == NO_INDEX && b->unit == NO_INDEX && have_a_function_in_common(a, b);
}

static void name_unfound(struct profile *profile, GArray *list, guint index)
{
    struct use *use = &g_array_index(list, struct use, index);
    const struct profile_module *module = module_of(profile, use);
    /* In the working folder, a library's path may name a file of the program's. */
    bool is_taken =
        !module->is_executable && use->clue_count && g_file_test(use->path, G_FILE_TEST_EXISTS);
    unsigned number = 1;
    for (guint i = 0; i < list->len; i++) {
        const struct use *other = &g_array_index(list, struct use, i);
        if (i == index || (i > index && !other->is_found))
            continue;
        if (is_probably_same_file(profile, use, other)) {
            use->resolved = other->resolved;
            return;
        }
        is_taken |= other->resolved == use->path;
        number += !other->is_found && other->module == use->module;
    }
    if (!is_taken)
        return;
    g_autofree char *path =
        number > 1 ? g_strdup_printf("%s#%u/%s", basename(module->path), number, use->path)
                   : g_strdup_printf("%s/%s", basename(module->path), use->path);
    use->resolved = profile_intern(profile, path);
}

static int programs_first(const void *left, const void *right, void *profile)
{
    return module_of(profile, right)->is_executable - module_of(profile, left)->is_executable;
}

void resolve_relative_paths(struct profile *profile, GPtrArray *answers)
{
    g_autoptr(GHashTable) by_path =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    struct uses uses = {profile, by_path};
    for_each_place(&uses, answers, gather);
    if (!g_hash_table_size(by_path))
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_path);
    for (GArray *list; g_hash_table_iter_next(&each, NULL, (void **)&list);) {
        g_array_sort_with_data(list, programs_first, profile);
        for (guint i = 0; i < list->len; i++)
            find_file(profile, &g_array_index(list, struct use, i), list->len > 1);
        for (guint i = 0; i < list->len; i++)
            if (!g_array_index(list, struct use, i).is_found)
                name_unfound(profile, list, i);
    }
    for_each_place(&uses, answers, rewrite);
}
