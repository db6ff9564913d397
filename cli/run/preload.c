#include "cli/run/preload.h"

#include "cli/common/messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY_NAME "libsampler.so"
#define HEAP_LIBRARY_NAME "libsampler-heap.so"
#define SEPARATORS " :"

/* The build tree keeps the library beside the program, and an installation in ../lib. */
static char *find_library(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ?: program_invocation_name);
    static const char *const places[][2] = {{"/", ""}, {"/../lib/", ".1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_strconcat(folder, places[i][0], name, places[i][1], NULL);
        if (access(path, R_OK) == 0)
            return g_canonicalize_filename(path, NULL);
    }
    fail("cannot find %s in %s or in ../lib from there; run make, or install again", name, folder);
    return NULL;
}

/* The loader splits LD_PRELOAD at separators and expands $ in it, and knows no quoting. */
static bool can_be_preloaded(const char *path)
{
    return !strpbrk(path, SEPARATORS "$");
}

/* Others may pass through the folder, as a command may change its user, but not change it. */
static bool make_own_folder(const char *path)
{
    struct stat status;
    if (mkdir(path, 0700) == 0)
        chmod(path, 0711);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* Links to the library's whole folder, because the library finds its reader beside itself. The
 * link stays, for daemons that outlive us and for the next run. */
static char *alias_under(const char *base, const char *library)
{
    g_autofree char *folder = g_path_get_dirname(library);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
    g_autofree char *links = g_strdup_printf("%s/sprof-%u", base, geteuid());
    g_autofree char *link = g_strdup_printf("%s/%.16s", links, hash);
    if (!g_path_is_absolute(link) || !can_be_preloaded(link) || !make_own_folder(links) ||
        (symlink(folder, link) != 0 && errno != EEXIST))
        return NULL;
    return g_strconcat(link, strrchr(library, '/'), NULL);
}

static char *preloadable_name(const char *name)
{
    g_autofree char *library = find_library(name);
    if (!library || can_be_preloaded(library))
        return g_strdup(library);
    /* Shared folders come last, because cleaners remove what a daemon may still need. */
    char *alias = alias_under(geteuid() == 0 ? "/run" : g_get_user_cache_dir(), library)
                      ?: alias_under(g_get_tmp_dir(), library) ?: alias_under("/tmp", library);
    if (!alias)
        fail("LD_PRELOAD cannot name %s, and there is no place for a link to it; set TMPDIR to a "
             "folder of yours with no space or colon in its path",
             library);
    return alias;
}

char **environment_with_sampler(bool heap)
{
    g_autofree char *name = preloadable_name(LIBRARY_NAME);
    g_autofree char *heap_name = name && heap ? preloadable_name(HEAP_LIBRARY_NAME) : NULL;
    if (!name || (heap && !heap_name))
        return NULL;
    /* What is there keeps its place, as a sanitizer must come first; but one sampler is enough. */
    g_autoptr(GString) list = g_string_new(NULL);
    if (heap) /* it must come before any allocator */
        g_string_printf(list, "%s:", heap_name);
    g_auto(GStrv) others = g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", SEPARATORS, 0);
    for (char **other = others; *other; other++)
        if (**other && !g_str_has_prefix(basename(*other), LIBRARY_NAME) &&
            !g_str_has_prefix(basename(*other), HEAP_LIBRARY_NAME))
            g_string_append_printf(list, "%s:", *other);
    g_string_append(list, name);
    return g_environ_setenv(g_get_environ(), "LD_PRELOAD", list->str, true);
}
