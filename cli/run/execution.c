#include "cli/run/execution.h"

#include "cli/common/messages.h"
#include "cli/run/child.h"
#include "cli/run/file_keeper.h"
#include "cli/run/group_watch.h"
#include "format/descriptor.h"
#include "format/live_folder.h"
#include "format/output_path.h"
#include "profile/files/load.h"
#include "record/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STRAGGLER_WAIT_US = 300000, STRAGGLER_POLL_US = 2000 };

static ino_t inode_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

static bool create_recording(struct execution *execution, struct plan *plan,
                             struct error_text *error_text)
{
    /* An earlier profile must not make way for one that will probably be empty. */
    bool at_output = !plan->is_series && !plan->program.obstacle;
    g_autofree char *folder = g_path_get_dirname(plan->output);
    g_autofree char *name = g_strdup_printf("sprof-%d-%08x.raw", getpid(), g_random_int());
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    g_strlcpy(execution->name, at_output ? plan->output : beside, PATH_MAX);
    if (!recording_create(&execution->recording, execution->name, &plan->settings, error_text))
        return false;
    if (at_output && strcmp(plan->output, execution->name) != 0) {
        note("another run is recording into %s, so this one goes to %s", plan->output,
             execution->name);
        g_strlcpy(plan->output, execution->name, PATH_MAX);
    }
    execution->fd = open(execution->recording.path, O_RDONLY | O_CLOEXEC);
    execution->stub_fd = stub_open(execution->name, 0);
    execution->recording.header->supervised = true;
    return true;
}

void execution_undo(struct execution *execution)
{
    g_autofree char *old = g_strconcat(execution->name, ".old", NULL);
    execution_stop_engine(execution);
    execution_end(execution, true);
    if (execution->earlier_profile && inode_at(old) == execution->earlier_profile)
        rename(old, execution->name);
}

static bool begin(struct execution *execution, struct plan *plan)
{
    struct error_text error_text;
    struct recording_file *recording = &execution->recording;
    *execution = (struct execution){.earlier_profile = inode_at(plan->output)};
    if (!create_recording(execution, plan, &error_text)) {
        note("%s", error_text.text);
        return false;
    }
    recording->header->rotating = plan->rotate_ns > 0;
    /* A child of ours with the mapping would pass for a process that is still recording. */
    madvise(recording->header, recording->mapped_size, MADV_DONTFORK);
    return true;
}

bool execution_attach(struct execution *execution, struct plan *plan, struct perf_engine *engine)
{
    if (!begin(execution, plan)) {
        perf_engine_destroy(engine);
        return false;
    }
    outside_start(execution->engine = engine, &execution->recording);
    return true;
}

void execution_stop_engine(struct execution *execution)
{
    if (!execution->engine)
        return;
    perf_engine_destroy(g_steal_pointer(&execution->engine));
    recording_close(execution->recording.header);
}

struct launch {
    struct execution *execution;
    struct plan *plan;
};

static void sample_from_outside(pid_t child, void *context)
{
    const struct launch *launch = context;
    struct plan *plan = launch->plan;
    const struct perf_request request = outside_request(&plan->settings, plan->event);
    g_autoptr(GError) error = NULL;
    struct perf_engine *engine = perf_engine_await_exec(&request, child, plan->arguments, &error);
    if (engine) {
        outside_start(launch->execution->engine = engine, &launch->execution->recording);
    } else if (!plan->program.obstacle) {
        plan->program.obstacle = g_strdup(error->message);
        note("%s. %s runs unsampled", error->message, plan->program.path);
    }
}

/* So that the command is named if it never joins. */
static struct launch_block *note_launch(struct recording_file *recording, const struct plan *plan)
{
    const struct writer writer = {.recording = recording->header,
                                  .mapped_size = recording->mapped_size,
                                  .advise = advise_through_libc};
    const char *path = plan->program.path;
    struct launch_block *launch =
        writer_add_launch(&writer, 0, 0, read_clock(CLOCK_MONOTONIC), path, strlen(path));
    if (launch)
        launch->obstacle = plan->program.cause;
    return launch;
}

int execution_start(struct execution *execution, struct plan *plan)
{
    struct recording_file *recording = &execution->recording;
    if (!begin(execution, plan))
        return STATUS_RUN_FAILED;
    char entry[JOIN_ENTRY_SIZE];
    recording_join_entry(recording, entry);
    if (!plan->program.no_preload)
        plan->environment =
            g_environ_setenv(plan->environment, JOIN_VARIABLE, strchr(entry, '=') + 1, true);
    struct launch_block *launch = plan->engine == ENGINE_PERF ? NULL : note_launch(recording, plan);
    execution->child = child_start(plan->program.path, plan->arguments, plan->environment,
                                   plan->engine == ENGINE_PERF ? sample_from_outside : NULL,
                                   &(struct launch){execution, plan});
    if (launch && execution->child > 0)
        launch->pid = execution->child;
    if (execution->child >= 0)
        return STATUS_OK;
    int status = program_cannot_run(plan->arguments[0], errno);
    execution_undo(execution);
    return status;
}

int execution_wait(struct execution *execution)
{
    group_watch_start();
    struct file_keeper keeper;
    file_keeper_start(&keeper, &execution->recording);
    int wait_status = child_wait(execution->child);
    file_keeper_stop(&keeper);
    int survivor = execution->engine ? perf_engine_find_survivor(execution->engine) : 0;
    if (survivor)
        note("the command has left processes running, whose sampling ends here; to go on, try "
             "'sprof attach %d'",
             survivor);
    __atomic_fetch_add(&execution->recording.header->tree_cpu_ns, cpu_time_in(child_usage()),
                       __ATOMIC_RELAXED);
    usage_add_rusage(&execution->recording.header->usage, child_usage());
    execution->recording.header->ending =
        WIFSIGNALED(wait_status) ? (struct run_ending){ENDING_SIGNAL, WTERMSIG(wait_status)}
                                 : (struct run_ending){ENDING_EXIT, WEXITSTATUS(wait_status)};
    return wait_status;
}

struct profile *execution_read(const struct execution *execution,
                               const struct load_options *options, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", execution->fd);
    return profile_load(path, options, error);
}

struct profile *execution_load(const struct execution *execution, bool previous_generation)
{
    g_autoptr(GError) error = NULL;
    struct load_options options = {.timeline = true, .previous_generation = previous_generation};
    struct profile *profile = execution_read(execution, &options, &error);
    if (!profile)
        fail("cannot read back %s: %s", execution->name, error->message);
    return profile;
}

struct profile *execution_collect(struct execution *execution)
{
    struct recording_file *recording = &execution->recording;
    gint64 now_us = g_get_monotonic_time();
    execution_stop_engine(execution);
    recording->header->end_ns = now_us * 1000;
    recording->header->rotating = false;
    recording->header->creator_pid = 0;
    munmap(g_steal_pointer(&recording->header), recording->mapped_size);
    while (recording_is_live(execution->fd) && g_get_monotonic_time() < now_us + STRAGGLER_WAIT_US)
        g_usleep(STRAGGLER_POLL_US);
    return execution_load(execution, false);
}

bool is_still_recording(const struct profile *profile)
{
    return PROFILE_COUNT(profile, run) > 0 && PROFILE_AT(profile, run, 0)->live;
}

bool execution_keep_name(struct execution *execution)
{
    struct stat status;
    struct error_text error_text;
    struct recording_file *recording = &execution->recording;
    if (is_file_at(execution->name, execution->stub_fd) &&
        fstat(execution->stub_fd, &status) == 0 && status.st_size > 0)
        return true;
    AUTO_CLOSE int fd = open(recording->path, O_RDWR | O_CLOEXEC);
    recording->header = live_file_map(fd, PROT_READ | PROT_WRITE, &recording->mapped_size);
    if (!recording->header)
        return false;
    bool named = recording_publish_stub(recording, execution->name, &error_text);
    munmap(g_steal_pointer(&recording->header), recording->mapped_size);
    return named;
}

void execution_end(struct execution *execution, bool remove_recording)
{
    if (remove_recording && is_file_at(execution->name, execution->stub_fd))
        unlink(execution->name);
    if (remove_recording)
        live_folder_remove(execution->recording.path);
    else
        live_folder_settle(execution->recording.path);
    close(execution->stub_fd);
    close(execution->fd);
}
