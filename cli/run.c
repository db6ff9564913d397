#include "cli/loading.h"
#include "cli/messages.h"
#include "cli/run/child.h"
#include "cli/run/preload.h"
#include "cli/run/rotation.h"
#include "cli/run/series.h"
#include "cli/run/witness.h"
#include "cli/terminal.h"
#include "format/output_path.h"
#include "profile/save.h"
#include "profile/summary.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORTEST_ROTATION_NS (NS_PER_SECOND / 10)

static struct plan plan;
static struct series_goal goal;

/* A path as the user would type it here. */
static const char *short_path(const char *path)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder) || !g_str_has_prefix(path, folder))
        return path;
    const char *rest = path + strlen(folder);
    return rest[0] == '/' && rest[1] != '-' ? rest + 1 : path;
}

/* The same, quoted if a shell needs that. The caller frees it. */
static char *shell_word(const char *path)
{
    const char *word = short_path(path);
    bool plain = !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,/:@%")];
    return plain ? g_strdup(word) : g_shell_quote(word);
}

static bool is_one_of_several_ranks(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                        "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (g_ascii_strtoll(getenv(sizes[i]) ?: "", NULL, 10) > 1)
            return launcher_rank() >= 0;
    return false;
}

/* In one write, so that it is not shuffled with what other processes print. */
static void print_report(const struct profile *profile, const struct view_options *view)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct text_style style = text_style_of(stderr);
    fputc('\n', out);
    report_print(profile, view, &style, out, out);
    fputc('\n', out);
    fclose(out);
    fwrite(text, 1, size, stderr);
}

/* `path` is NULL if the profile could not be kept. */
static void present(const struct profile *profile, const struct view_options *view,
                    const char *path)
{
    if (plan.settings.quiet)
        return;
    /* One report is enough for a whole job. */
    if (!is_one_of_several_ranks() || launcher_rank() == 0)
        print_report(profile, view);
    if (!path)
        return;
    g_autofree char *word = shell_word(path);
    if (is_one_of_several_ranks())
        note("rank %d is in %s; give all ranks' files to 'sprof report'", launcher_rank(), word);
    else
        note("profile in %s; read on with sprof report, annotate or view", word);
}

/* A series has no raw recording to fall back on. */
static void rescue(const struct profile *profile, const GError *error)
{
    g_autofree char *path = g_strdup_printf("%s/sprof-%d.data", g_get_tmp_dir(), getpid());
    g_autofree char *saved = profile_save(profile, path, NULL);
    note("%s%s%s", error->message, saved ? ". The profile went to " : "", saved ?: "");
}

/* `raw_path` is where the samples stay if this fails, or NULL. Returns whether it was saved. */
static bool save_and_present(struct profile *profile, const struct view_options *view,
                             const char *raw_path)
{
    symbolize_with_progress(profile, LOAD_SOURCES);
    g_autoptr(GError) error = NULL;
    progress_begin("Writing the profile");
    g_autofree char *saved = profile_save_over_recording(profile, plan.output, &error);
    progress_end();
    present(profile, view, saved);
    if (!saved && raw_path)
        note("%s. Every sample is still in the raw recording %s, which needs the binaries as they "
             "are now; 'sprof merge' can finish it",
             error->message, short_path(raw_path));
    else if (!saved)
        rescue(profile, error);
    else if (strcmp(saved, plan.output) != 0)
        note("another run is recording into %s, so this one went to %s", short_path(plan.output),
             short_path(saved));
    return saved;
}

static void say_still_recording(const struct execution *execution)
{
    g_autofree char *word = shell_word(execution->recording.path);
    if (!plan.settings.quiet)
        note("processes that the command left running are still recording; 'sprof report %s' "
             "shows all so far, and 'sprof merge' makes a finished profile of that",
             word);
}

static bool is_worth_keeping(const struct profile *profile)
{
    return !plan.program.obstacle || is_still_recording(profile) ||
           profile_summarize(profile).samples > 0;
}

static void finish(struct execution *execution, struct profile *profile,
                   const struct view_options *view)
{
    bool live = is_still_recording(profile), remove_recording = !live;
    bool stays_raw = live && execution->in_place;
    if (stays_raw && !plan.settings.quiet) {
        symbolize_with_progress(profile, 0);
        present(profile, view, NULL);
    } else if (!stays_raw && is_worth_keeping(profile)) {
        remove_recording &= save_and_present(profile, view, execution->recording.path);
    }
    if (live)
        say_still_recording(execution);
    execution_end(execution, remove_recording);
}

static void finish_rotation(struct execution *execution, struct profile *profile,
                            struct rotation *rotation)
{
    bool live = is_still_recording(profile);
    bool all_saved = !live && !rotation->owes_file &&
                     (!is_worth_keeping(profile) || rotation_save(rotation, profile));
    execution_end(execution, all_saved);
    g_autofree char *word = shell_word(plan.output);
    if (rotation->files_written && !plan.settings.quiet)
        note("wrote %u numbered file%s; to read them together: sprof report %s.[0-9]*",
             rotation->files_written, rotation->files_written == 1 ? "" : "s", word);
    if (live)
        say_still_recording(execution);
}

/* These two return the wait status to end with. */
static int run_once(const struct view_options *view)
{
    struct execution execution;
    struct rotation rotation;
    int status = execution_start(&execution, &plan);
    if (status != STATUS_OK)
        return W_EXITCODE(status, 0);
    leave_descriptors_to_child(execution.fd);
    witness_start();
    if (plan.rotate_ns)
        rotation_start(&rotation, &plan, &execution);
    int wait_status = child_wait(execution.child);
    witness_dismiss();
    if (plan.rotate_ns)
        rotation_stop(&rotation);

    release_signals();
    progress_begin("Reading samples");
    g_autoptr(Profile) profile = execution_collect(&execution);
    progress_end();
    if (!profile)
        return or_our_failure(wait_status);
    if (plan.rotate_ns)
        finish_rotation(&execution, profile, &rotation);
    else
        finish(&execution, profile, view);
    return wait_status;
}

static int run_series(const struct view_options *view)
{
    int wait_status;
    g_autoptr(Profile) profile = series_record(&plan, goal, &wait_status);
    if (profile && is_worth_keeping(profile) && !save_and_present(profile, view, NULL))
        return or_our_failure(wait_status);
    return wait_status;
}

static bool choose_output(struct complaint *complaint)
{
    /* Ranks that shared one name would push each other's profiles out. */
    const char *given = plan.settings.output ?: DEFAULT_OUTPUT;
    bool needs_rank = is_one_of_several_ranks() && !strstr(given, "%r") && !strstr(given, "%p");
    g_autofree char *pattern = g_strconcat(given, needs_rank ? ".%r" : "", NULL);
    return output_path_expand(pattern, getpid(), plan.output, complaint) &&
           output_check(plan.output, complaint);
}

static int make_plan(const struct invocation *invocation)
{
    struct complaint complaint;
    plan.arguments = invocation->operands;
    plan.is_series = goal.executions > 1 || goal.samples > 0;
    if (invocation->operand_count == 0)
        return wrong_call(&run_command, "name the command to profile, as in 'sprof run ./app'");
    if (plan.rotate_ns && plan.is_series)
        return wrong_call(&run_command, "--rotate splits one run, and --repeat and --min-samples "
                                        "join several; choose one");
    if (plan.rotate_ns && plan.rotate_ns < SHORTEST_ROTATION_NS)
        return wrong_call(&run_command, "--rotate takes 100ms or more");
    if (!settings_check(&plan.settings, &complaint))
        return wrong_call(&run_command, "%s", complaint.text);
    int status = program_find(&plan.program, plan.arguments[0]);
    if (status != STATUS_OK)
        return status;
    if (!choose_output(&complaint)) {
        note("%s", complaint.text);
        return STATUS_RUN_FAILED;
    }
    plan.environment = plan.program.no_preload ? g_get_environ() : environment_with_sampler();
    return plan.environment ? STATUS_OK : STATUS_RUN_FAILED;
}

static int run_main(const struct invocation *invocation)
{
    hold_signals();
    int status = make_plan(invocation);
    if (status != STATUS_OK)
        return status;
    if (plan.program.obstacle)
        note("%s", plan.program.obstacle);
    return end_as(plan.is_series ? run_series(invocation->view) : run_once(invocation->view));
}

static const struct command_option options[] = {
    {"output", 'o', OPTION_SETTING, &plan.settings, "FILE",
     "Where the profile goes (" DEFAULT_OUTPUT "); one that is there becomes FILE.old. %p is the "
     "pid, %h the host, %r the MPI or Slurm rank, %t the start time"},
    {"rate", 'F', OPTION_SETTING, &plan.settings, "HZ",
     "Samples a second on each thread, 1 to 20000 (the kernel's tick rate)"},
    {"clock", 0, OPTION_SETTING, &plan.settings, "cpu|wall",
     "Count time on a CPU (the default), or time spent blocked too"},
    {"timer", 0, OPTION_SETTING, &plan.settings, "auto|tick|precise",
     "Which timer takes the samples; auto chooses for each thread"},
    {"max-size", 0, OPTION_SETTING, &plan.settings, "SIZE",
     "The most that the recording may take, such as 200M (1G)"},
    {"delay", 0, OPTION_SETTING, &plan.settings, "TIME",
     "Start recording after this long, such as 250ms, 2s or 5m"},
    {"duration", 0, OPTION_SETTING, &plan.settings, "TIME",
     "Record for this long; the command runs on"},
    {"paused", 0, OPTION_SETTING, &plan.settings, NULL,
     "Wait for 'sprof ctl PID resume', or for the program to call sprof_start"},
    {"repeat", 0, OPTION_COUNT, &goal.executions, "N",
     "Run the command N times into one profile; a failing run ends the series"},
    {"min-samples", 0, OPTION_COUNT, &goal.samples, "N",
     "Run the command again until the profile has N samples"},
    {"rotate", 0, OPTION_DURATION, &plan.rotate_ns, "TIME",
     "Write a finished file this often: FILE.0001, FILE.0002 and so on"},
    {"quiet", 'q', OPTION_SETTING, &plan.settings, NULL, "Print no report"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .summary = "Run a command, record where its time goes, and print the report",
    .synopsis = "[--] COMMAND [ARG...]",
    .description =
        "Runs a command and samples it and all its descendants into one profile, which keeps the "
        "symbols and hot source lines that it needs. The report goes to stderr; stdin and stdout "
        "are the command's. Build the program with -g to see its lines.\n"
        "Signals are passed on, and sprof ends as the command did. Its own failures give status "
        "125; 126 means that the command cannot be executed, and 127 that it was not found.\n"
        "SPROF_OUTPUT, SPROF_RATE, SPROF_CLOCK, SPROF_TIMER, SPROF_MAX_SIZE, SPROF_DELAY, "
        "SPROF_DURATION, SPROF_PAUSED and SPROF_QUIET stand in for options that are not given.",
    .operands = OPERANDS_COMMAND,
    .options = options,
    .view_groups = VIEW_OPTION_EVERY,
    .settings = &plan.settings,
    .examples =
        (const struct command_example[]){
            {"sprof run ./app input.txt", "See which lines use the CPU"},
            {"sprof run --clock wall ./app", "See where it waits, too"},
            {"sprof run --min-samples 2000 ./quick", "Get a good profile of a very short program"},
            {"sprof run --rotate 5m -o service.data ./service", "Get a file every five minutes"},
            {"mpirun -n 4 sprof run -o prof.%r ./solver", "Get a file for each rank"},
            {0},
        },
    .main = run_main,
};
