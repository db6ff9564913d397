#include "cli/common/loading.h"

#include "cli/common/messages.h"
#include "format/settings.h"
#include "profile/files/load.h"
#include "symbols/symbolize.h"
#include "view/text.h"

#include "view/numbering.h"
#include <sys/stat.h>

void symbolize_with_progress(struct profile *profile, unsigned flags)
{
    progress_begin("Reading symbols");
    if (flags & LOAD_SOURCES)
        profile_make_self_contained(profile);
    else if (!(flags & LOAD_NO_SYMBOLS))
        profile_symbolize(profile);
    progress_end();
}

void note_flaws_of_files(const struct profile *profile)
{
    bool cut_short = false;
    uint64_t damaged = 0;
    for (uint32_t i = 0, count = PROFILE_COUNT(profile, run); i < count; i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        cut_short |= run->cut_short;
        damaged += run->losses[LOSS_DAMAGED];
        if (i + 1 < count && run[1].file == run->file)
            continue;
        if (cut_short)
            note("%s was cut short; using what is whole in it", run->file);
        else if (damaged)
            note("%s is damaged; %s of its samples cannot be read, and are counted as lost",
                 run->file, text_count(damaged).text);
        cut_short = false;
        damaged = 0;
    }
}

static void note_old_files(char *const *paths, int count)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < count; i++)
        g_hash_table_add(given, paths[i]);
    for (int i = 0; i < count; i++) {
        g_autofree char *old = g_strconcat(paths[i], ".old", NULL);
        if (!g_hash_table_contains(given, old))
            continue;
        note("adding up %s and the earlier run in %s; leave out *.old if that is not meant",
             paths[i], old);
        return;
    }
}

static void note_repeated_files(char *const *paths, int count)
{
    g_auto(numbering) files = {0};
    for (int i = 0; i < count; i++) {
        struct stat status;
        uint32_t known = files.count;
        if (stat(paths[i], &status) == 0 &&
            number_of(&files, (struct key){GSIZE_TO_POINTER(status.st_dev), NULL, status.st_ino}) <
                known) {
            note("%s is given twice, so its samples and CPU time count twice; name it once",
                 paths[i]);
            return;
        }
    }
}

void note_stray_files(char *const *paths, int count)
{
    note_old_files(paths, count);
    note_repeated_files(paths, count);
}

struct profile *load_profiles(char *const *paths, int count, unsigned flags)
{
    struct load_options options = {.timeline = flags & LOAD_TIMELINE};
    g_autoptr(GError) error = NULL;
    progress_begin("Reading samples");
    struct profile *profile =
        count ? profile_load_all((const char *const *)paths, count, &options, &error)
              : profile_load(DEFAULT_OUTPUT, &options, &error);
    if (!profile) {
        progress_end();
        fail_with(error);
        return NULL;
    }
    note_stray_files(paths, count);
    note_flaws_of_files(profile);
    symbolize_with_progress(profile, flags);
    return profile;
}

struct profile *load_for_view(char *const *paths, int count, unsigned flags,
                              const struct view_options *options)
{
    flags |= view_options_need_timeline(options) ? LOAD_TIMELINE : 0;
    g_autoptr(Profile) profile = load_profiles(paths, count, flags);
    g_autoptr(GError) error = NULL;
    if (!profile || view_options_fit(options, profile, &error))
        return g_steal_pointer(&profile);
    fail_with(error);
    return NULL;
}
