#include "cli/loading.h"

#include "cli/messages.h"
#include "format/settings.h"
#include "profile/load.h"
#include "symbols/symbolize.h"

void symbolize_with_progress(struct profile *profile, unsigned flags)
{
    progress_begin("Reading symbols");
    if (flags & LOAD_SOURCES)
        profile_make_self_contained(profile, NULL);
    else if (!(flags & LOAD_NO_SYMBOLS))
        profile_symbolize(profile, NULL);
    progress_end();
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
    symbolize_with_progress(profile, flags);
    return profile;
}
