#include "view/names/paths.h"

#include <string.h>

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

const char *path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

/* The suffix with one more folder in it, or the whole path. */
static const char *longer_suffix(const char *path, const char *suffix)
{
    const char *slash = suffix > path + 1 ? memrchr(path, '/', suffix - 1 - path) : NULL;
    return slash && slash > path ? slash + 1 : path;
}

static void count_suffixes(GHashTable *counts, const char *path)
{
    for (const char *suffix = path_basename(path);; suffix = longer_suffix(path, suffix)) {
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, suffix));
        g_hash_table_insert(counts, (void *)suffix, GUINT_TO_POINTER(count + 1));
        if (suffix == path)
            return;
    }
}

static const char *shorten(const char *path, const char *working_folder, GHashTable *counts)
{
    const char *relative = path_within(path, working_folder);
    if (relative)
        return relative;
    const char *suffix = path_basename(path);
    while (suffix != path && GPOINTER_TO_UINT(g_hash_table_lookup(counts, suffix)) > 1)
        suffix = longer_suffix(path, suffix);
    return suffix;
}

GHashTable *short_paths_create(const struct profile *profile)
{
    GHashTable *paths = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, frame); i++) {
        const char *file = PROFILE_AT(profile, frame, i)->file;
        if (file && g_hash_table_add(paths, (void *)file))
            count_suffixes(counts, file);
    }
    g_autofree char *working_folder = g_get_current_dir();
    GHashTableIter each;
    g_hash_table_iter_init(&each, paths);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        g_hash_table_iter_replace(&each, (void *)shorten(path, working_folder, counts));
    return paths;
}
