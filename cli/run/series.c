#include "cli/run/series.h"

#include "cli/messages.h"
#include "cli/run/child.h"
#include "cli/run/witness.h"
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

static bool add_execution(struct series *series, struct execution *execution)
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
    bool merged = profile_merge(series->profile, one, &error);
    execution_end(execution, merged);
    if (!merged) {
        fail_with(error);
        return false;
    }
    series->executions++;
    series->samples += profile_summarize(one).samples;
    return true;
}

struct profile *series_record(struct plan *plan, struct series_goal goal, int *wait_status)
{
    g_autoptr(Profile) profile = profile_create();
    struct series series = {.goal = goal, .profile = profile, .start_us = g_get_monotonic_time()};
    /* Input from a file is given whole to every execution. */
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    do {
        struct execution execution;
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        int status = execution_start(&execution, plan);
        if (status != STATUS_OK) {
            *wait_status = W_EXITCODE(status, 0);
            break;
        }
        witness_start();
        *wait_status = child_wait(execution.child);
        if (!add_execution(&series, &execution)) {
            *wait_status = or_our_failure(*wait_status);
            break;
        }
    } while (goes_on(&series, plan, *wait_status));
    witness_dismiss();
    profile_lay_out_runs(profile);
    return series.executions ? g_steal_pointer(&profile) : NULL;
}
