#include "cli/run/finish.h"

#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "cli/run/child.h"
#include "format/output_path.h"
#include "profile/files/save.h"
#include "profile/summary.h"
#include "report/report.h"
#include "view/names/paths.h"

#include <string.h>
#include <unistd.h>

/* A path as the user would type it here. */
static const char *short_path(const char *path)
{
    char folder[PATH_MAX];
    const char *relative = getcwd(folder, sizeof folder) ? path_within(path, folder) : NULL;
    return relative && *relative != '-' ? relative : path;
}

/* The same, quoted if a shell needs that. The caller frees it. */
static char *shell_word(const char *path)
{
    return text_shell_word(short_path(path));
}

/* In one write, so that it is not shuffled with what other processes print. */
static void print_report(const struct profile *profile, const struct view_options *view,
                         FILE *stream)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct text_style style = text_style_of(stream);
    fputc('\n', out);
    report_print(profile, view, &style, out, out);
    fputc('\n', out);
    fclose(out);
    fwrite(text, 1, size, stream);
    fflush(stream);
}

/* `path` is NULL if the profile could not be kept. */
static void present(const struct plan *plan, const struct profile *profile, const char *path)
{
    if (plan->settings.quiet)
        return;
    /* One report is enough for a whole job. A command that we ran has the use of stdout. */
    if (!plan->has_fellow_ranks || launcher_rank() == 0)
        print_report(profile, plan->view, plan->arguments ? stderr : stdout);
    if (!path)
        return;
    g_autofree char *word = shell_word(path);
    if (plan->has_fellow_ranks)
        note("rank %d is in %s; give all ranks' files to 'sprof report'", launcher_rank(), word);
    else
        note("profile in %s; read on with sprof %sreport, annotate or view", word,
             PROFILE_COUNT(profile, zone_total) ? "zones, " : "");
}

/* The last resort, for a profile that has no raw recording to fall back on. */
static bool rescue(struct profile *profile, const char *reason)
{
    symbolize_with_progress(profile, LOAD_SOURCES);
    g_autofree char *path = g_strdup_printf("%s/sprof-%08x.data", g_get_tmp_dir(), g_random_int());
    g_autofree char *saved = profile_save(profile, path, NULL);
    note("%s%s%s", reason, saved ? ". The profile went to " : "", saved ?: "");
    return saved;
}

/* Replaces the unfinished file at `fd`. The samples stay in the recording of `execution` if this
 * fails, unless that is NULL. Returns whether they are safe elsewhere. */
static bool save_and_present(const struct plan *plan, struct profile *profile, int fd,
                             struct execution *execution)
{
    symbolize_with_progress(profile, LOAD_SOURCES);
    g_autoptr(GError) error = NULL;
    progress_begin("Writing the profile");
    g_autofree char *saved = profile_save_over(profile, plan->output, fd, &error);
    progress_end();
    present(plan, profile, saved);
    if (!saved && execution && execution_keep_name(execution))
        note("%s. Every sample is still in the raw recording %s, which needs the binaries as they "
             "are now; 'sprof merge' can finish it",
             error->message, short_path(execution->name));
    else if (!saved)
        return rescue(profile, error->message) && execution;
    else if (strcmp(saved, plan->output) != 0)
        note("another run is recording into %s, so this one went to %s", short_path(plan->output),
             short_path(saved));
    return saved;
}

static void say_still_recording(const struct plan *plan, const struct execution *execution)
{
    g_autofree char *word = shell_word(execution->name);
    if (!plan->settings.quiet)
        note("processes that the command left running are still recording; 'sprof report %s' "
             "shows all so far, and 'sprof merge' makes a finished profile of that",
             word);
}

static bool is_worth_keeping(const struct plan *plan, const struct profile *profile)
{
    return !plan->program.obstacle || is_still_recording(profile) ||
           profile_summarize(profile).samples > 0;
}

static void finish_execution(const struct plan *plan, struct execution *execution,
                             struct profile *profile)
{
    bool goes_on = is_still_recording(profile) && execution_keep_name(execution);
    bool remove_recording = !goes_on;
    if (goes_on && g_str_equal(execution->name, plan->output)) {
        if (!plan->settings.quiet)
            symbolize_with_progress(profile, 0);
        present(plan, profile, NULL);
    } else if (is_worth_keeping(plan, profile)) {
        remove_recording &= save_and_present(plan, profile, execution->stub_fd, execution);
    } else {
        execution_undo(execution);
        return;
    }
    if (goes_on)
        say_still_recording(plan, execution);
    execution_end(execution, remove_recording);
}

bool finish_series(const struct plan *plan, struct profile *profile, int fd)
{
    return !is_worth_keeping(plan, profile) || save_and_present(plan, profile, fd, NULL);
}

/* Readers see only a recording's last generation, so the one before cannot be left there. */
static void rescue_owed_file(const struct execution *execution)
{
    g_autoptr(Profile) profile = execution_load(execution, true);
    if (profile)
        rescue(profile, "the last interval but one could not be written beside the others");
}

static void finish_rotation(const struct plan *plan, struct execution *execution,
                            struct profile *profile, struct rotation *rotation)
{
    if (rotation->owes_file)
        rescue_owed_file(execution);
    rotation->owes_file = false;
    bool all_saved = !is_still_recording(profile) &&
                     (!is_worth_keeping(plan, profile) || rotation_save(rotation, profile));
    bool stays_raw = !all_saved && execution_keep_name(execution);
    if (!all_saved && !stays_raw)
        all_saved = rescue(profile, "the last interval has no recording to stay in");
    execution_end(execution, all_saved);
    g_autofree char *word = shell_word(plan->output);
    if (rotation->files_written && !plan->settings.quiet)
        note("wrote %u numbered file%s; to read them together: sprof report %s.[0-9]*",
             rotation->files_written, text_plural(rotation->files_written), word);
    if (stays_raw && is_still_recording(profile))
        say_still_recording(plan, execution);
}

bool finish_recording(const struct plan *plan, struct execution *execution,
                      struct rotation *rotation)
{
    release_signals();
    progress_begin("Reading samples");
    g_autoptr(Profile) profile = execution_collect(execution);
    progress_end();
    if (profile && plan->rotate_ns)
        finish_rotation(plan, execution, profile, rotation);
    else if (profile)
        finish_execution(plan, execution, profile);
    return profile;
}
