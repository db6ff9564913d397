#include "symbols/source_origins.h"

static void add_origin(GHashTable *origins, const char *path, const struct profile_module *module)
{
    struct source_origin *origin = g_hash_table_lookup(origins, path);
    if (!origin) {
        origin = g_new(struct source_origin, 1);
        *origin = (struct source_origin){.built_ns = UINT64_MAX, .only_system = true};
        g_hash_table_insert(origins, (char *)path, origin);
    }
    if (module->file_mtime_ns)
        origin->built_ns = MIN(origin->built_ns, module->file_mtime_ns);
    origin->named_here |= !module->from_elsewhere;
    origin->only_system &= module->path && is_system_path(module->path);
}

GHashTable *source_origins_create(const struct profile *profile)
{
    GHashTable *origins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        for (uint32_t depth = 0; depth < location->frame_count; depth++) {
            const char *path = PROFILE_AT(profile, frame, location->first_frame + depth)->file;
            if (path)
                add_origin(origins, path, PROFILE_AT(profile, module, location->module));
        }
    }
    return origins;
}

struct source_text *source_origin_read(const struct source_origin *origin,
                                       const struct profile_source *stored, const char *path)
{
    bool named_here = origin && origin->named_here;
    bool may_be_namesake = origin && origin->only_system && !g_path_is_absolute(path);
    return (stored || named_here) && !may_be_namesake ? source_text_read(path) : NULL;
}

bool source_is_newer_than_binary(const struct source_origin *origin, const struct source_text *text)
{
    return origin && source_text_mtime_ns(text) > origin->built_ns;
}
