#include "cli/run/series.h"

#include "cli/common/messages.h"
#include "cli/run/child.h"
#include "cli/run/finish.h"
#include "cli/run/group_watch.h"
#include "profile/files/growing_file.h"
#include "profile/merge.h"
#include "profile/summary.h"

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

/* --min-samples gives up on a program that, after a fair trial, yields only a trickle of the
 * samples that a busy one would, and at that pace would keep the user waiting. */
enum { TRIAL_SECONDS = 3, TRIAL_EXECUTIONS = 2, TRICKLE_PERCENT = 2, PATIENCE_SECONDS = 60 };

struct series {
    struct series_goal goal;
    struct profile *profile;
    struct growing_file *file; /* the same runs, at the output */
    GPtrArray *spare_paths;    /* raw recordings of the runs that are not in that file */
    unsigned executions;
    uint64_t samples;
    gint64 start_us;
    bool left_daemon;
};

static bool is_hopeless(const struct series *series)
{
    double seconds = (double)(g_get_monotonic_time() - series->start_us) / G_USEC_PER_SEC;
    double pace_hz = series->samples / seconds;
    return seconds >= TRIAL_SECONDS && series->executions >= TRIAL_EXECUTIONS &&
           pace_hz * 100 < TRICKLE_PERCENT * PROFILE_AT(series->profile, run, 0)->rate_hz &&
           pace_hz * PATIENCE_SECONDS < series->goal.samples - series->samples;
}

static bool goes_on(const struct series *series, const struct plan *plan, int wait_status)
{
    bool executed_enough = series->executions >= series->goal.executions;
    if (executed_enough && series->samples >= series->goal.samples)
        return false;
    if (was_asked_to_end() || wait_status != 0) {
        note("run %u %s, which ends the series", series->executions,
             was_asked_to_end() ? "was interrupted" : "failed");
        return false;
    }
    if (plan->program.obstacle && series->samples == 0)
        return !executed_enough;
    if (executed_enough && is_hopeless(series)) {
        note("giving up on --min-samples with %" PRIu64 " after %u runs; for a program that mostly "
             "waits use --clock wall, and for one that is over at once, -F 10000",
             series->samples, series->executions);
        return false;
    }
    return true;
}

static void remove_spare_recordings(struct series *series)
{
    for (unsigned i = 0; i < series->spare_paths->len; i++)
        unlink(series->spare_paths->pdata[i]);
    g_ptr_array_set_size(series->spare_paths, 0);
}

/* Returns whether the run's raw recording can go. */
static bool keep_on_disk(struct series *series, struct plan *plan, const struct profile *latest)
{
    if (plan->program.obstacle && series->samples == 0)
        return true;
    g_autofree char *asked = g_strdup(plan->output);
    g_autoptr(GError) error = NULL;
    if (!growing_file_update(series->file, plan->output, series->profile, latest, &error)) {
        if (series->spare_paths->len == 0)
            note("%s. The runs' raw recordings stay meanwhile", error->message);
        return false;
    }
    if (!g_str_equal(asked, plan->output))
        note("another run is recording into %s, so this one goes to %s", asked, plan->output);
    remove_spare_recordings(series);
    return true;
}

static bool add_execution(struct series *series, struct plan *plan, struct execution *execution)
{
    g_autoptr(Profile) one = execution_collect(execution);
    g_autoptr(GError) error = NULL;
    if (!one) {
        execution_end(execution, false);
        return false;
    }
    if (is_still_recording(one) && !series->left_daemon)
        note("the command leaves processes running; a series has their samples only until it ends");
    series->left_daemon |= is_still_recording(one);
    PROFILE_AT(one, run, 0)->live = false;
    if (!profile_merge(series->profile, one, &error)) {
        execution_end(execution, false);
        fail_with(error);
        return false;
    }
    series->executions++;
    series->samples += profile_summarize(one).samples;
    bool is_kept = keep_on_disk(series, plan, one);
    if (!is_kept)
        g_ptr_array_add(series->spare_paths, g_strdup(execution->name));
    execution_end(execution, is_kept);
    return true;
}

static int record(struct series *series, struct plan *plan)
{
    /* Input from a file is given whole to every execution. */
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    for (;;) {
        struct execution execution;
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        int status = execution_start(&execution, plan);
        if (status != STATUS_OK)
            return W_EXITCODE(status, 0);
        int wait_status = execution_wait(&execution);
        if (!add_execution(series, plan, &execution))
            return or_our_failure(wait_status);
        if (!goes_on(series, plan, wait_status))
            return wait_status;
    }
}

int series_run(struct plan *plan, struct series_goal goal)
{
    g_autoptr(Profile) profile = profile_create();
    g_autoptr(GrowingFile) file = growing_file_create();
    g_autoptr(GPtrArray) spare_paths = g_ptr_array_new_with_free_func(g_free);
    struct series series = {goal, profile, file, spare_paths, .start_us = g_get_monotonic_time()};
    int wait_status = record(&series, plan);
    group_watch_stop();
    profile_lay_out_runs(profile);
    if (series.executions && !finish_series(plan, profile, growing_file_descriptor(file)))
        return or_our_failure(wait_status);
    remove_spare_recordings(&series);
    return wait_status;
}
