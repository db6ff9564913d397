#include "cli/common/messages.h"
#include "cli/run/checkpoint.h"
#include "cli/run/child.h"
#include "cli/run/finish.h"
#include "format/descriptor.h"

#include <poll.h>

static struct plan plan = {.engine = ENGINE_PERF, .event = NO_EVENT};

/* Returns whether it was the process that ended. */
static bool wait_for_end(int process, const struct recording_header *recording)
{
    AUTO_CLOSE int signals = watch_requests_to_end();
    struct pollfd watched[] = {{process, .events = POLLIN}, {signals, .events = POLLIN}};
    for (uint64_t now_ns; (now_ns = read_clock(CLOCK_MONOTONIC)) < recording->window_end_ns;) {
        uint64_t left_ms = (recording->window_end_ns - now_ns) / 1000000 + 1;
        if (poll(watched, G_N_ELEMENTS(watched), (int)MIN(left_ms, G_MAXINT)) > 0)
            break;
    }
    return watched[0].revents;
}

static int record(struct perf_engine *engine, int pid)
{
    struct execution execution;
    struct rotation rotation;
    struct proc_stat stat = {0};
    AUTO_CLOSE int process = watch_process(pid);
    bool has_ended = process < 0 && errno == ESRCH;
    proc_read_stat(pid, 0, &stat);
    if (!execution_attach(&execution, &plan, engine))
        return STATUS_FAILED;
    if (!plan.settings.quiet && !plan.settings.duration_ns)
        note("sampling process %d (%s) until it ends; Ctrl-C stops sooner", pid, stat.name);
    if (plan.rotate_ns)
        rotation_start(&rotation, &plan, &execution);
    struct periodic checkpoints;
    checkpoints_start(&checkpoints, &execution);
    has_ended = has_ended || wait_for_end(process, execution.recording.header);
    periodic_stop(&checkpoints);
    if (plan.rotate_ns)
        rotation_stop(&rotation);
    execution_stop_engine(&execution);
    if (has_ended && !execution.recording.header->has_samples) {
        execution_undo(&execution);
        return fail("process %d (%s) ended before its first sample; to see all of a short program, "
                    "start it with 'sprof run'",
                    pid, stat.name);
    }
    return finish_recording(&plan, &execution, &rotation) ? STATUS_OK : STATUS_FAILED;
}

static int attach_main(const struct invocation *invocation)
{
    if (invocation->operand_count != 1)
        return wrong_call(&attach_command, "give one process id, as in 'sprof attach 4242'");
    plan.view = invocation->view;
    int pid, status = parse_pid(&attach_command, invocation->operands[0], &pid);
    if (status != STATUS_OK || (status = plan_check(&plan, &attach_command)) != STATUS_OK)
        return status;
    if (plan_choose_output(&plan, pid) != STATUS_OK)
        return STATUS_FAILED;
    hold_signals();
    struct perf_engine *engine = outside_attach(outside_request(&plan.settings, plan.event), pid);
    return engine ? record(engine, pid) : STATUS_FAILED;
}

static const struct command_option options[] = {
    {"output", 'o', OPTION_SETTING, &plan.settings, "FILE",
     "Where the profile goes (" DEFAULT_OUTPUT "), as for 'sprof run'; %p is PID"},
    {"rate", 'F', OPTION_SETTING, &plan.settings, "HZ",
     "Samples a second on each thread (the kernel's tick rate)"},
    {"clock", 0, OPTION_SETTING, &plan.settings, "cpu|wall",
     "Count time on a CPU (the default), or with permission blocked time too"},
    EVENT_OPTION(&plan.event),
    {"duration", 0, OPTION_SETTING, &plan.settings, "TIME", "Stop after this long, such as 10s"},
    {"delay", 0, OPTION_SETTING, &plan.settings, "TIME", "Wait this long before recording"},
    {"paused", 0, OPTION_SETTING, &plan.settings, NULL,
     "Wait for 'sprof ctl PID resume', with the pid of this sprof"},
    {"rotate", 0, OPTION_DURATION, &plan.rotate_ns, "TIME",
     "Write a numbered file this often, as 'sprof run' does"},
    {"max-size", 0, OPTION_SETTING, &plan.settings, "SIZE", "The recording's limit (1G)"},
    {"quiet", 'q', OPTION_SETTING, &plan.settings, NULL, "Print no report"},
    {0},
};

const struct command attach_command = {
    .name = "attach",
    .summary = "Record a process that is already running, and print the report",
    .synopsis = "PID",
    .description =
        "Samples any 64-bit process from outside, with all its threads and descendants, until it "
        "ends, Ctrl-C or --duration. The process is never stopped or signalled.\n"
        "This needs perf_event_open. As root, the kernel's functions are named too; else time in "
        "the kernel is counted, but has no line.",
    .operands = OPERANDS_PROCESS,
    .options = options,
    .view_groups = VIEW_OPTION_EVERY,
    .settings = &plan.settings,
    .examples =
        (const struct command_example[]){
            {"sprof attach --duration 10s 4242", "See what a busy service is doing"},
            {"sprof attach --clock wall --duration 2s 4242", "As root, see where it hangs"},
            {"sprof attach --event page-faults 4242", "See which lines touch new memory"},
            {0},
        },
    .main = attach_main,
};
