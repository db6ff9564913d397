#include "cli/common/messages.h"
#include "cli/run/checkpoint.h"
#include "cli/run/child.h"
#include "cli/run/finish.h"
#include "cli/run/group_watch.h"
#include "cli/run/preload.h"
#include "cli/run/series.h"
#include "format/output_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct plan plan = {.event = NO_EVENT};
static struct series_goal goal;

/* Returns the wait status to end with. */
static int run_once(void)
{
    struct execution execution;
    struct rotation rotation;
    int status = execution_start(&execution, &plan);
    if (status != STATUS_OK)
        return W_EXITCODE(status, 0);
    leave_descriptors_to_child();
    if (plan.rotate_ns)
        rotation_start(&rotation, &plan, &execution);
    struct periodic checkpoints;
    checkpoints_start(&checkpoints, &execution);
    int wait_status = execution_wait(&execution);
    periodic_stop(&checkpoints);
    group_watch_stop();
    if (plan.rotate_ns)
        rotation_stop(&rotation);
    return finish_recording(&plan, &execution, &rotation) ? wait_status
                                                          : or_our_failure(wait_status);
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

static int make_plan(const struct invocation *invocation)
{
    plan.arguments = invocation->operands;
    plan.view = invocation->view;
    plan.has_fellow_ranks = is_one_of_several_ranks();
    plan.is_series = goal.executions > 1 || goal.samples > 0;
    if (invocation->operand_count == 0)
        return wrong_call(&run_command, "name the command to profile, as in 'sprof run ./app'");
    int status = plan_check(&plan, &run_command);
    status = status ?: program_find(&plan.program, plan.arguments[0]);
    status = status ?: plan_choose_output(&plan, getpid());
    status = status ?: plan_choose_engine(&plan);
    if (status != STATUS_OK)
        return status;
    plan.environment =
        plan.program.no_preload ? g_get_environ() : environment_with_sampler(plan.settings.heap);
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
    return end_as(plan.is_series ? series_run(&plan, goal) : run_once());
}

static const struct command_option options[] = {
    {"output", 'o', OPTION_SETTING, &plan.settings, "FILE",
     "Where the profile goes (" DEFAULT_OUTPUT "); one that is there becomes FILE.old. %p is the "
     "pid, %h the host, %r the MPI or Slurm rank, %t the start time"},
    {"rate", 'F', OPTION_SETTING, &plan.settings, "HZ",
     "Samples a second on each thread, 1 to 20000 (the kernel's tick rate)"},
    {"clock", 0, OPTION_SETTING, &plan.settings, "cpu|wall",
     "Count time on a CPU (the default), or time spent blocked too"},
    EVENT_OPTION(&plan.event),
    {"engine", 0, OPTION_CHOICE, &plan.engine, "auto|signal|perf",
     "Sample from inside the program, or from outside; auto takes perf only for static, musl and "
     "Go programs"},
    {"timer", 0, OPTION_SETTING, &plan.settings, "auto|tick|precise",
     "Which of the signal engine's timers takes the samples; auto chooses for each thread"},
    {"heap", 0, OPTION_SETTING, &plan.settings, NULL,
     "Also record which lines allocate, hold the peak and leak"},
    {"heap-interval", 0, OPTION_SETTING, &plan.settings, "SIZE",
     "The mean number of bytes between samples of the heap; 1 records every allocation (as few as "
     "cost little)"},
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
        "SPROF_DURATION, SPROF_PAUSED, SPROF_HEAP, SPROF_HEAP_INTERVAL and SPROF_QUIET stand in "
        "for options that are not given.",
    .operands = OPERANDS_COMMAND,
    .options = options,
    .view_groups = VIEW_OPTION_EVERY,
    .settings = &plan.settings,
    .examples =
        (const struct command_example[]){
            {"sprof run ./app input.txt", "See which lines use the CPU"},
            {"sprof run --clock wall ./app", "See where it waits, too"},
            {"sprof run --heap ./app", "See which lines allocate and leak"},
            {"sprof run --min-samples 2000 ./quick", "Get a good profile of a very short program"},
            {"sprof run --rotate 5m -o service.data ./service", "Get a file every five minutes"},
            {"mpirun -n 4 sprof run -o prof.%r ./solver", "Get a file for each rank"},
            {0},
        },
    .main = run_main,
};
