#include "cli/run/execution.h"

#include "cli/messages.h"
#include "cli/run/child.h"
#include "format/output_path.h"
#include "profile/files/load.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STRAGGLER_WAIT_US = 300000, STRAGGLER_POLL_US = 2000 };

/* On these a shared mapping is slow or refused, its locks are unsure, and a fault can be SIGBUS. */
static bool is_on_network(const char *folder)
{
    enum {
        LUSTRE = 0x0bd00bd0,
        GPFS = 0x47504653,
        BEEGFS = 0x19830326,
        PANFS = 0xaad7aaea,
        ORANGEFS = 0x20030528,
        VIRTUALBOX = 0x786f4256,
    };
    static const uint32_t kinds[] = {NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC,
                                     SMB2_SUPER_MAGIC, CEPH_SUPER_MAGIC,
                                     AFS_SUPER_MAGIC,  AFS_FS_MAGIC,
                                     V9FS_MAGIC,       FUSE_SUPER_MAGIC,
                                     LUSTRE,           GPFS,
                                     BEEGFS,           PANFS,
                                     ORANGEFS,         VIRTUALBOX};
    struct statfs volume;
    if (statfs(folder, &volume) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if ((uint32_t)volume.f_type == kinds[i])
            return true;
    return false;
}

/* The first of these that is local; the output's own folder if none is. */
static const char *recording_folder(const char *output_folder)
{
    const char *folders[] = {output_folder, g_get_tmp_dir(), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (!is_on_network(folders[i]) && g_path_is_absolute(folders[i]) &&
            (i == 0 || access(folders[i], W_OK) == 0))
            return folders[i];
    return output_folder;
}

static bool create_recording(struct execution *execution, struct plan *plan,
                             struct complaint *complaint)
{
    g_autofree char *output_folder = g_path_get_dirname(plan->output);
    const char *folder = recording_folder(output_folder);
    /* An earlier profile must not make way for one that will probably be empty. */
    execution->in_place = folder == output_folder && !plan->is_series && !plan->program.obstacle;
    if (!execution->in_place) {
        g_autofree char *name = g_strdup_printf("sprof-%d-%08x.raw", getpid(), g_random_int());
        g_autofree char *path = g_build_filename(folder, name, NULL);
        return recording_create(&execution->recording, path, &plan->settings, complaint);
    }
    if (!recording_create(&execution->recording, plan->output, &plan->settings, complaint))
        return false;
    if (strcmp(plan->output, execution->recording.path) != 0)
        note("another run is recording into %s, so this one goes to %s", plan->output,
             execution->recording.path);
    g_strlcpy(plan->output, execution->recording.path, PATH_MAX);
    return true;
}

static ino_t inode_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* The command never ran, so the profile that made way for it gets its name back. */
static void undo_recording(struct execution *execution, ino_t earlier_profile)
{
    g_autofree char *old = g_strconcat(execution->recording.path, ".old", NULL);
    execution_end(execution, true);
    if (earlier_profile && inode_at(old) == earlier_profile)
        rename(old, execution->recording.path);
}

int execution_start(struct execution *execution, struct plan *plan)
{
    struct complaint complaint;
    struct recording_file *recording = &execution->recording;
    ino_t earlier_profile = inode_at(plan->output);
    if (!create_recording(execution, plan, &complaint)) {
        note("%s", complaint.text);
        return STATUS_RUN_FAILED;
    }
    execution->fd = open(recording->path, O_RDONLY | O_CLOEXEC);
    recording->header->rotating = plan->rotate_ns > 0;
    /* A child of ours with the mapping would pass for a process that is still recording. */
    madvise(recording->header, recording->mapped_size, MADV_DONTFORK);

    char entry[JOIN_ENTRY_SIZE];
    recording_join_entry(recording, entry);
    if (!plan->program.no_preload)
        plan->environment =
            g_environ_setenv(plan->environment, JOIN_VARIABLE, strchr(entry, '=') + 1, true);
    execution->child = child_start(plan->program.path, plan->arguments, plan->environment);
    if (execution->child >= 0)
        return STATUS_OK;
    int status = program_cannot_run(plan->arguments[0], errno);
    undo_recording(execution, earlier_profile);
    return status;
}

static bool is_running(pid_t pid)
{
    struct pollfd ended = {.fd = syscall(SYS_pidfd_open, pid, 0), .events = POLLIN};
    if (ended.fd < 0)
        return false;
    bool running = poll(&ended, 1, 0) == 0;
    close(ended.fd);
    return running;
}

/* In the middle of an exec a process holds no mapping, so only its pid tells that it lives. */
static bool has_running_process(const struct profile *profile)
{
    for (uint32_t i = 0; profile && i < PROFILE_COUNT(profile, process); i++)
        if (is_running(PROFILE_AT(profile, process, i)->pid))
            return true;
    return false;
}

static void wait_for_stragglers(int fd, const struct profile *so_far, gint64 deadline_us)
{
    while ((recording_is_live(fd) || has_running_process(so_far)) &&
           g_get_monotonic_time() < deadline_us)
        g_usleep(STRAGGLER_POLL_US);
}

struct profile *execution_load(const struct execution *execution, bool previous_generation)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", execution->fd);
    struct load_options options = {.timeline = true, .previous_generation = previous_generation};
    struct profile *profile = profile_load(path, &options, &error);
    if (!profile)
        fail("cannot read back %s: %s", execution->recording.path, error->message);
    return profile;
}

static bool is_at_its_path(const struct execution *execution)
{
    return is_file_at(execution->recording.path, execution->fd);
}

struct profile *execution_collect(struct execution *execution)
{
    struct recording_file *recording = &execution->recording;
    gint64 now_us = g_get_monotonic_time(), deadline_us = now_us + STRAGGLER_WAIT_US;
    execution->was_taken_away = !is_at_its_path(execution);
    if (execution->was_taken_away)
        note("%s was moved or removed during the run, so programs that started after that were not "
             "sampled; name a safer place with -o",
             recording->path);
    recording->header->end_ns = now_us * 1000;
    recording->header->rotating = false;
    recording_leave(recording);
    munmap(g_steal_pointer(&recording->header), recording->mapped_size);

    wait_for_stragglers(execution->fd, NULL, deadline_us);
    struct profile *profile = execution_load(execution, false);
    if (!profile || is_still_recording(profile) || !has_running_process(profile))
        return profile;
    wait_for_stragglers(execution->fd, profile, g_get_monotonic_time() + STRAGGLER_WAIT_US);
    profile_destroy(profile);
    return execution_load(execution, false);
}

bool is_still_recording(const struct profile *profile)
{
    return PROFILE_COUNT(profile, run) > 0 && PROFILE_AT(profile, run, 0)->live;
}

void execution_end(struct execution *execution, bool remove_recording)
{
    if (remove_recording && is_at_its_path(execution))
        unlink(execution->recording.path);
    close(execution->fd);
}
