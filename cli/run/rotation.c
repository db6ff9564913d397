#include "cli/run/rotation.h"

#include "cli/common/messages.h"
#include "format/generation.h"
#include "format/live_folder.h"
#include "profile/files/save.h"
#include "symbols/symbolize.h"

#include <string.h>

/* Time for a writer that was in the middle of a record to finish it, even if it lost the CPU. */
enum { SETTLE_US = 50000 };

/* Numbers go on from those of earlier runs, so that the files always sort by age. */
static unsigned highest_number_in_use(const char *output)
{
    g_autofree char *folder_path = g_path_get_dirname(output);
    g_autofree char *prefix = g_strconcat(basename(output), ".", NULL);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
    guint64 highest = 0, number;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, G_MAXINT, &number, NULL))
            highest = MAX(highest, number);
    return highest;
}

static char *next_free_path(struct rotation *rotation)
{
    for (;; rotation->next_number++) {
        char *path = g_strdup_printf("%s.%04u", rotation->plan->output, rotation->next_number);
        if (!g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            return path;
        g_free(path);
    }
}

bool rotation_save(struct rotation *rotation, struct profile *profile)
{
    profile_make_self_contained(profile);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = next_free_path(rotation);
    g_autofree char *saved = profile_save(profile, path, &error);
    if (!saved) {
        if (!rotation->owes_file)
            note("%s. The samples stay in the raw recording meanwhile", error->message);
        return false;
    }
    rotation->next_number++;
    rotation->files_written++;
    return true;
}

static void save_ended_generation(struct rotation *rotation)
{
    g_autoptr(Profile) profile = execution_load(rotation->execution, true);
    rotation->owes_file = !profile || !rotation_save(rotation, profile);
}

static void rotate(struct rotation *rotation)
{
    /* A turn recycles the generation before, so none is made while that is unsaved. */
    if (rotation->owes_file)
        save_ended_generation(rotation);
    if (rotation->execution->engine)
        perf_engine_catch_up(rotation->execution->engine);
    else
        live_file_note_deaths(rotation->execution->fd);
    if (rotation->owes_file ||
        !recording_turn(rotation->execution->recording.header, g_get_monotonic_time() * 1000))
        return;
    g_usleep(SETTLE_US);
    save_ended_generation(rotation);
}

static gint64 rotate_and_plan(void *context, gint64 due_us)
{
    struct rotation *rotation = context;
    rotate(rotation);
    bool was_last = (uint64_t)due_us >= rotation->execution->recording.header->window_end_ns / 1000;
    if (was_last && !rotation->owes_file)
        return 0;
    /* Turns that fell due while a file was written are skipped, not crowded together. */
    gint64 period_us = rotation->plan->rotate_ns / 1000;
    return due_us + ((g_get_monotonic_time() - due_us) / period_us + 1) * period_us;
}

void rotation_start(struct rotation *rotation, const struct plan *plan,
                    const struct execution *execution)
{
    *rotation = (struct rotation){.plan = plan, .execution = execution};
    rotation->next_number = highest_number_in_use(plan->output) + 1;
    g_autoptr(GError) error = NULL;
    gint64 first_us = (execution->recording.header->window_start_ns + plan->rotate_ns) / 1000;
    if (!periodic_start(&rotation->turns, rotate_and_plan, rotation, first_us, &error))
        note("cannot rotate, so there will be one file, at the end: %s", error->message);
}

void rotation_stop(struct rotation *rotation)
{
    periodic_stop(&rotation->turns);
    if (rotation->owes_file)
        save_ended_generation(rotation);
}
