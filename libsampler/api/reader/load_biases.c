/* Reads /proc and asks _dl_find_object, because dl_iterate_phdr can hang in a forked child. */
#include "api/reader/snapshot.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static void note_mapping(const struct profile *profile, const char *line, GArray *biases)
{
    const char *path = strchr(line, '/');
    bool is_vdso = !path && g_str_has_suffix(line, "[vdso]");
    struct dl_find_object found;
    if ((!path && !is_vdso) || _dl_find_object((void *)strtoull(line, NULL, 16), &found) != 0)
        return;
    for (guint i = 0; i < PROFILE_COUNT(profile, module); i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        /* The kernel's name has its links resolved, and the loader's has not. */
        if (is_vdso ? module->kind == MODULE_VDSO
                    : g_strcmp0(module->path, path) == 0 ||
                          g_strcmp0(module->path, found.dlfo_link_map->l_name) == 0)
            g_array_index(biases, uint64_t, i) = found.dlfo_link_map->l_addr;
    }
}

GArray *find_load_biases(const struct profile *profile)
{
    GArray *biases = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < PROFILE_COUNT(profile, module); i++) {
        uint64_t bias = PROFILE_AT(profile, module, i)->kind == MODULE_ANONYMOUS ? 0 : NOT_LOADED;
        g_array_append_val(biases, bias);
    }
    g_autofree char *maps = NULL;
    if (!g_file_get_contents("/proc/self/maps", &maps, NULL, NULL))
        return biases;
    for (char *rest = maps; rest;)
        note_mapping(profile, strsep(&rest, "\n"), biases);
    return biases;
}
