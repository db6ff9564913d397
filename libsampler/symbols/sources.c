#include "symbols/sources.h"

#include "symbols/source_origins.h"

#include <string.h>

struct sources {
    const struct profile *profile;
    GStrv maps;
    GHashTable *files;   /* struct known_file, by path */
    GHashTable *origins; /* made on first use */
};

struct known_file {
    struct source_file file; /* first, so that it leads back to the rest */
    const struct profile *profile;
    const struct profile_source *stored;
    struct source_text *text; /* NULL unless the lines come from disk */
};

static void known_file_free(void *data)
{
    struct known_file *known = data;
    g_clear_pointer(&known->text, source_text_free);
    g_free((char *)known->file.path);
    g_free((char *)known->file.disk_path);
    g_free(known);
}

struct sources *sources_create(const struct profile *profile, const char *const *maps)
{
    struct sources *sources = g_new0(struct sources, 1);
    sources->profile = profile;
    sources->maps = g_strdupv((char **)maps);
    sources->files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, known_file_free);
    return sources;
}

void sources_destroy(struct sources *sources)
{
    g_clear_pointer(&sources->origins, g_hash_table_unref);
    g_hash_table_unref(sources->files);
    g_strfreev(sources->maps);
    g_free(sources);
}

/* What follows the folder `from` in `path`, or NULL. "." holds every relative path. */
static const char *path_below(const char *path, const char *from, size_t length)
{
    while (length > 1 && from[length - 1] == '/')
        length--;
    if (length > 2 && g_str_has_prefix(from, "./"))
        return path_below(path, from + 2, length - 2);
    if (length == 0 || (length == 1 && (*from == '.' || *from == '/')))
        return g_path_is_absolute(path) == (*from == '/') ? path : NULL;
    bool inside = strncmp(path, from, length) == 0 && (path[length] == '/' || !path[length]);
    return inside ? path + length : NULL;
}

/* A map lets a profile name what is in one folder, and no more. */
static bool climbs(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", 0);
    return g_strv_contains((const char *const *)parts, "..");
}

static char *mapped_path(char *const *maps, const char *path)
{
    for (; maps && *maps; maps++) {
        const char *equals = strchr(*maps, '=');
        const char *rest = equals ? path_below(path, *maps, equals - *maps) : NULL;
        if (rest && !climbs(rest))
            return g_build_filename(equals[1] ? equals + 1 : ".", rest, NULL);
    }
    return NULL;
}

static const struct source_origin *origin_of(struct sources *sources, const char *path)
{
    if (!sources->origins)
        sources->origins = source_origins_create(sources->profile);
    return g_hash_table_lookup(sources->origins, path);
}

static enum source_state judge(const struct known_file *known, const struct source_origin *origin)
{
    if (!known->text)
        return SOURCE_MISSING;
    if (!known->stored)
        return source_is_newer_than_binary(origin, known->text) ? SOURCE_NEWER : SOURCE_CURRENT;
    g_autofree char *checksum = source_text_checksum(known->text);
    if (g_strcmp0(checksum, known->stored->checksum) != 0)
        return SOURCE_CHANGED;
    return known->stored->newer_than_binary ? SOURCE_NEWER : SOURCE_CURRENT;
}

static uint32_t last_line_of(const struct known_file *known)
{
    if (known->text)
        return source_text_line_count(known->text);
    const struct profile_source *stored = known->stored;
    if (!stored || stored->line_count == 0)
        return 0;
    return PROFILE_AT(known->profile, source_line, stored->first_line + stored->line_count - 1)
        ->number;
}

static struct known_file *load_file(struct sources *sources, const char *path)
{
    struct known_file *known = g_new0(struct known_file, 1);
    known->profile = sources->profile;
    known->stored = profile_find_source(sources->profile, path);
    const struct source_origin *origin = known->stored ? NULL : origin_of(sources, path);
    char *mapped = mapped_path(sources->maps, path);
    known->text =
        mapped ? source_text_read(mapped) : source_origin_read(origin, known->stored, path);
    known->file.path = g_strdup(path);
    known->file.disk_path = mapped ? mapped : g_strdup(path);
    known->file.state = judge(known, origin);
    if (known->file.state == SOURCE_CHANGED)
        g_clear_pointer(&known->text, source_text_free);
    known->file.last_line = last_line_of(known);
    return known;
}

const struct source_file *sources_file(struct sources *sources, const char *path)
{
    struct known_file *known = g_hash_table_lookup(sources->files, path);
    if (!known) {
        known = load_file(sources, path);
        g_hash_table_insert(sources->files, (char *)known->file.path, known);
    }
    return &known->file;
}

const char *source_file_line(const struct source_file *file, uint32_t line)
{
    const struct known_file *known = (const struct known_file *)file;
    if (known->text)
        return source_text_line(known->text, line);
    return known->stored ? profile_source_text(known->profile, known->stored, line) : NULL;
}

const char *sources_line(struct sources *sources, const char *path, uint32_t line)
{
    const struct source_file *file = path ? sources_file(sources, path) : NULL;
    return file && file->state != SOURCE_NEWER ? source_file_line(file, line) : NULL;
}

const char *source_state_describe(enum source_state state)
{
    static const char *const descriptions[] = {
        [SOURCE_CHANGED] = "has changed since the recording",
        [SOURCE_MISSING] = "was not found, or the profile does not vouch for it",
        [SOURCE_NEWER] = "has changed since the program was built, so its lines may not match",
    };
    return descriptions[state];
}
