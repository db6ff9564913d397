#include "cli/run/checkpoint.h"

#include "format/live_folder.h"
#include "profile/files/save.h"

/* The pause grows with the work, so that checkpoints take a hundredth of a core at most. */
enum { SHORTEST_PAUSE_US = 1000000, PAUSE_PER_WORK = 100 };

static gint64 save_checkpoint(void *context, gint64 due_us G_GNUC_UNUSED)
{
    const struct execution *execution = context;
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    /* A timeline would take memory from the command, and more the longer it runs. */
    g_autoptr(Profile) profile = execution_read(execution, &(struct load_options){0}, NULL);
    if (profile) {
        PROFILE_AT(profile, run, 0)->cut_short = true;
        profile_save_checkpoint(profile, execution->stub_fd, execution->recording.header->id);
    }
    gint64 work_us = (gint64)(read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns) / 1000;
    return g_get_monotonic_time() + MAX(SHORTEST_PAUSE_US, work_us * PAUSE_PER_WORK);
}

void checkpoints_start(struct periodic *checkpoints, struct execution *execution)
{
    *checkpoints = (struct periodic){0};
    if (live_folder_may_go_before(execution->recording.path, execution->name))
        periodic_start(checkpoints, save_checkpoint, execution,
                       g_get_monotonic_time() + SHORTEST_PAUSE_US, NULL);
}
