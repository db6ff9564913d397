#include "api/snapshot.h"

#include "profile/load.h"
#include "profile/save.h"
#include "symbols/symbolize.h"

#include <errno.h>
#include <string.h>

static const struct load_options with_timeline = {.timeline = true};

static int wrap(struct profile *profile, const GError *error, sprof_profile **snapshot,
                struct complaint *complaint)
{
    if (!profile) {
        complain(complaint, "%s", error->message);
        return error->code == EINVAL || error->code == ENOTSUP ? -EBADMSG : -error->code;
    }
    *snapshot = g_new0(sprof_profile, 1);
    (*snapshot)->profile = profile;
    return 0;
}

static int read_recording(const struct recording_header *recording, size_t size,
                          sprof_profile **snapshot, struct complaint *complaint)
{
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_load_recording(recording, size, &with_timeline, &error);
    int result = wrap(profile, error, snapshot, complaint);
    if (result == 0)
        (*snapshot)->from_this_process = true;
    return result;
}

static int load(const char *path, sprof_profile **snapshot, struct complaint *complaint)
{
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_load(path, &with_timeline, &error);
    return wrap(profile, error, snapshot, complaint);
}

static void symbolize(sprof_profile *snapshot)
{
    profile_symbolize(snapshot->profile, NULL);
}

static void set_timings(sprof_profile *snapshot, const struct sprof_timings *timings)
{
    snapshot->timings = *timings;
}

static void destroy(sprof_profile *snapshot)
{
    profile_destroy(snapshot->profile);
    g_clear_pointer(&snapshot->zone_summaries, g_array_unref);
    g_clear_pointer(&snapshot->load_biases, g_array_unref);
    g_free(snapshot);
}

static int save(sprof_profile *snapshot, const char *path, struct complaint *complaint)
{
    profile_make_self_contained(snapshot->profile, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *saved = profile_save(snapshot->profile, path, &error);
    if (!saved) {
        complain(complaint, "%s", error->message);
        return -error->code;
    }
    if (strcmp(saved, path) == 0)
        return 0;
    complain(complaint, "%s is still being recorded, so the profile went to %s", path, saved);
    return -EBUSY;
}

__attribute__((visibility("default"))) const struct reader_ops sprof_reader_ops = {
    .version = SPROF_VERSION_TEXT,
    .read_recording = read_recording,
    .load = load,
    .symbolize = symbolize,
    .set_timings = set_timings,
    .destroy = destroy,
    .save = save,
    .print = snapshot_print,
    .get = snapshot_get,
};
