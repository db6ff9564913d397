#include "api/reader/snapshot.h"

#include "profile/files/load.h"
#include "profile/files/save.h"
#include "profile/summary.h"
#include "symbols/symbolize.h"

#include <errno.h>
#include <string.h>

static int wrap(struct profile *profile, const GError *error, sprof_profile **snapshot,
                struct error_text *error_text)
{
    if (!profile) {
        set_error_text(error_text, "%s", error->message);
        return error->code == EINVAL || error->code == ENOTSUP ? -EBADMSG : -error->code;
    }
    *snapshot = g_new0(sprof_profile, 1);
    (*snapshot)->profile = profile;
    (*snapshot)->measure = profile_main_measure(profile);
    return 0;
}

static int read_recording(const struct recording_header *recording, size_t size,
                          const struct bench_run *bench, sprof_profile **snapshot,
                          struct error_text *error_text)
{
    g_autoptr(GError) error = NULL;
    const struct load_options options = {.timeline = true, .bench = bench};
    struct profile *profile = profile_load_recording(recording, size, &options, &error);
    int result = wrap(profile, error, snapshot, error_text);
    if (result < 0)
        return result;
    PROFILE_AT(profile, run, 0)->live = false; /* a snapshot is all that was asked for */
    (*snapshot)->from_this_process = true;
    return 0;
}

static int load(const char *path, sprof_profile **snapshot, struct error_text *error_text)
{
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_load(path, &(struct load_options){.timeline = true}, &error);
    return wrap(profile, error, snapshot, error_text);
}

static void symbolize(sprof_profile *snapshot)
{
    profile_symbolize(snapshot->profile);
}

/* The sampler put the body's entry under each stack. That stays only where a tail call has taken
 * the body's own frame away. */
static void root_at_body(struct profile *profile)
{
    for (guint i = PROFILE_COUNT(profile, node); i--;) {
        struct profile_node *node = PROFILE_AT(profile, node, i);
        const struct profile_node *root =
            node->parent == NO_INDEX ? NULL : PROFILE_AT(profile, node, node->parent);
        if (!root || root->parent != NO_INDEX)
            continue;
        const struct profile_location *own = PROFILE_AT(profile, location, node->location);
        const struct profile_location *entry = PROFILE_AT(profile, location, root->location);
        if (own->module == entry->module && own->function_address == entry->address)
            node->parent = NO_INDEX;
    }
    profile_drop_indexes(profile);
}

/* The run is the body's time alone; the kernel's clocks know only that of the whole loop. */
static void finish_bench(sprof_profile *snapshot, const struct sprof_timings *timings)
{
    struct profile *profile = snapshot->profile;
    symbolize(snapshot);
    root_at_body(profile);
    snapshot->timings = *timings;
    struct profile_run *run = PROFILE_AT(profile, run, 0);
    run->wall_ns = MIN(run->wall_ns, timings->mean_ns * timings->calls);
    run->cpu_ns = profile_summarize(profile).state_ns[STATE_RUNNING];
    for (guint i = 0; i < PROFILE_COUNT(profile, thread); i++)
        PROFILE_AT(profile, thread, i)->cpu_ns = run->cpu_ns;
}

static void destroy(sprof_profile *snapshot)
{
    snapshot_forget_rows(snapshot);
    profile_destroy(snapshot->profile);
    g_clear_pointer(&snapshot->zone_summaries, g_array_unref);
    g_clear_pointer(&snapshot->load_biases, g_array_unref);
    g_free(snapshot);
}

static int save(sprof_profile *snapshot, const char *path, struct error_text *error_text)
{
    profile_make_self_contained(snapshot->profile);
    g_autoptr(GError) error = NULL;
    g_autofree char *saved = profile_save(snapshot->profile, path, &error);
    if (!saved) {
        set_error_text(error_text, "%s", error->message);
        return -error->code;
    }
    if (strcmp(saved, path) == 0)
        return 0;
    set_error_text(error_text, "%s is still being recorded, so the profile went to %s", path,
                   saved);
    return -EBUSY;
}

__attribute__((visibility("default"))) const struct reader_ops sprof_reader_ops = {
    .version = SPROF_VERSION_TEXT,
    .read_recording = read_recording,
    .load = load,
    .symbolize = symbolize,
    .finish_bench = finish_bench,
    .destroy = destroy,
    .save = save,
    .print = snapshot_print,
    .select_measure = snapshot_select_measure,
    .get = snapshot_get,
};
