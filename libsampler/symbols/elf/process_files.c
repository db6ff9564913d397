#include "symbols/elf/process_files.h"

#include "symbols/elf/file.h"
#include "symbols/elf/module_file.h"

#include <inttypes.h>
#include <stdio.h>

/* Takes `path`, and gives it back if the module's file is there. */
static char *if_proved(const struct profile_module *module, char *path)
{
    g_autoptr(ElfFile) file = module_file_open_at(module, path, NULL);
    if (!file)
        g_clear_pointer(&path, g_free);
    return path;
}

/* map_files has even a deleted file, but only for root. The kernel's name for the file is free of
 * symbolic links, which would lead out of the process's root. */
static char *among_mappings(const struct profile_module *module, pid_t pid)
{
    g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", pid), *maps = NULL;
    if (!g_file_get_contents(maps_path, &maps, NULL, NULL))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
    char *path = NULL;
    for (char **line = lines; !path && *line; line++) {
        const char *name = strchr(*line, '/');
        if (!name || !strstr(*line, " r-xp "))
            continue;
        char *dash;
        uint64_t start = g_ascii_strtoull(*line, &dash, 16);
        uint64_t end = g_ascii_strtoull(dash + 1, NULL, 16);
        path = if_proved(module, g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                                                 start, end))
                   ?: if_proved(module, g_strdup_printf("/proc/%d/root%s", pid, name));
    }
    return path;
}

/* What was loaded from a memfd is often still open. */
static char *among_descriptors(const struct profile_module *module, pid_t pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    char *path = NULL;
    for (const char *number; !path && descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *link = g_build_filename(folder, number, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (target && g_str_has_prefix(target, module->path))
            path = if_proved(module, g_steal_pointer(&link));
    }
    return path;
}

char *module_file_find(const struct profile_module *module, pid_t pid)
{
    char *path = if_proved(module, g_strdup(module->path));
    if (path || !pid)
        return path;
    return if_proved(module, g_strdup_printf("/proc/%d/root%s", pid, module->path))
        ?: if_proved(module, g_strdup_printf("/proc/%d/exe", pid))
        ?: among_mappings(module, pid) ?: among_descriptors(module, pid);
}
