#include "symbols/source_origins.h"

#include "format/descriptor.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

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
    origin->provider = origin->provider ?: module->provider;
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

static bool is_public(char *path, const struct stat *status)
{
    struct stat folder;
    for (char *slash; (slash = strrchr(path, '/')) && slash != path;) {
        *slash = '\0';
        if (stat(path, &folder) != 0 || !(folder.st_mode & S_IXOTH))
            return false;
    }
    return status->st_mode & S_IROTH;
}

/* Debug data can name any file, so root reads for another user only what that user could. */
static struct source_text *read_as(uid_t user, const char *path)
{
    AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
    g_autofree char *held = g_strdup_printf("/proc/self/fd/%d", handle);
    g_autofree char *real_path = g_file_read_link(held, NULL);
    struct stat status;
    bool may_read = real_path && fstat(handle, &status) == 0 &&
                    (status.st_uid == user || is_public(real_path, &status));
    return may_read ? source_text_read(held) : NULL;
}

struct source_text *source_origin_read(const struct source_origin *origin,
                                       const struct profile_source *stored, const char *path)
{
    bool named_here = origin && origin->named_here;
    bool may_be_namesake = origin && origin->only_system && !g_path_is_absolute(path);
    if (!(stored || named_here) || may_be_namesake)
        return NULL;
    return origin && origin->provider && geteuid() == 0 ? read_as(origin->provider, path)
                                                        : source_text_read(path);
}

bool source_is_newer_than_binary(const struct source_origin *origin, const struct source_text *text)
{
    return origin && source_text_mtime_ns(text) > origin->built_ns;
}
