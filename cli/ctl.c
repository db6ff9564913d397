#include "cli/common/arguments.h"
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "cli/live/attach.h"
#include "format/active_clock.h"
#include "profile/files/save.h"
#include "report/report.h"

#define ACTIONS "pause|resume|peek"
enum action { ACTION_PAUSE, ACTION_RESUME, ACTION_PEEK };

static const char *output;

static int save(struct profile *profile)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *saved = profile_save(profile, output, &error);
    if (!saved)
        return fail_with(error);
    note("wrote %s", saved);
    return STATUS_OK;
}

static int peek(const attachment *attachment, const struct view_options *view)
{
    g_autoptr(GError) error = NULL;
    progress_begin("Reading samples");
    g_autoptr(Profile) profile =
        attachment_load(attachment, 0, output || view_options_need_timeline(view), &error);
    if (!profile || !view_options_fit(view, profile, &error))
        return fail_with(error);
    symbolize_with_progress(profile, output ? LOAD_SOURCES : 0);
    if (output)
        return save(profile);
    if (attachment_idleness(attachment))
        note("the recording is %s", attachment_idleness(attachment));
    struct text_style style = text_style_of(stdout);
    report_print(profile, view, &style, paged_stdout(), stderr);
    return STATUS_OK;
}

static int set_paused(const attachment *attachment, bool paused)
{
    bool changed = recording_set_paused(attachment->header, paused, g_get_monotonic_time() * 1000);
    const char *idleness = attachment_idleness(attachment);
    if (!paused && idleness)
        note("the recording is not paused, but takes no samples because it is %s", idleness);
    else if (!changed)
        note("the recording was %s already", paused ? "paused" : "running");
    return STATUS_OK;
}

static int ctl_main(const struct invocation *invocation)
{
    int action =
        invocation->operand_count == 2 ? choice_index(ACTIONS, invocation->operands[1]) : -1;
    if (action < 0)
        return wrong_call(&ctl_command, "give a process id, and then one of " ACTIONS);
    if (output && action != ACTION_PEEK)
        return wrong_call(&ctl_command, "only peek has an output");
    g_auto(attachment) attachment = {0};
    int status = attach(&attachment, &ctl_command, invocation->operands[0], NULL);
    if (status != STATUS_OK)
        return status;
    return action == ACTION_PEEK ? peek(&attachment, invocation->view)
                                 : set_paused(&attachment, action == ACTION_PAUSE);
}

const struct command ctl_command = {
    .name = "ctl",
    .summary = "Pause or resume a running recording, or peek at its report",
    .synopsis = "PID " ACTIONS,
    .description = "Steers the recording of a process that has the sampler loaded. PID may be any "
                   "process of the recorded tree, or 'sprof run' itself; the whole tree is meant.\n"
                   "pause stops taking samples and resume goes on. peek prints the report of all "
                   "so far, and takes the view options. The program is sent no signal.",
    .operands = OPERANDS_PROCESS,
    .actions = ACTIONS,
    .options =
        (const struct command_option[]){
            {"output", 'o', OPTION_PATH, &output, "FILE",
             "Have peek save a profile, in place of the report"},
            {0},
        },
    .view_groups = VIEW_OPTION_EVERY,
    .examples =
        (const struct command_example[]){
            {"sprof run --paused ./service & sleep 60; sprof ctl $! resume",
             "Record a service only once it is warm"},
            {"sprof ctl 4242 peek --flat", "See the hottest lines so far"},
            {0},
        },
    .main = ctl_main,
};
