#include "symbols/jobs.h"

#include "symbols/elf/process_files.h"
#include "symbols/kept_files.h"
#include "symbols/lookup/downloads.h"
#include "symbols/worker/host.h"

#include <errno.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>

static uint64_t start_of_recording(const struct profile *profile, uint64_t recording_id)
{
    uint64_t start = UINT64_MAX;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        if (PROFILE_AT(profile, run, i)->recording_id == recording_id)
            start = MIN(start, PROFILE_AT(profile, run, i)->start_unix_ns);
    return start == UINT64_MAX ? 0 : start;
}

/* A service may run on long after an upgrade has replaced its files. */
static char *path_through_live_process(const struct profile *profile,
                                       const struct profile_module *module)
{
    char *path = NULL;
    for (uint32_t i = PROFILE_COUNT(profile, process); !path && i-- > 0;) {
        const struct profile_process *process = PROFILE_AT(profile, process, i);
        if (PROFILE_AT(profile, run, process->run)->live)
            path = module_file_find(module, process->pid);
    }
    return path;
}

struct lookup_job job_for_module(const struct profile *profile, uint32_t module)
{
    struct lookup_request request = {.module = *PROFILE_AT(profile, module, module)};
    if (request.module.kind == MODULE_ANONYMOUS)
        request.started_unix_ns = start_of_recording(profile, request.module.recording_id);
    kept_files_find(&request.module, (char **)&request.kept_path,
                    (char **)&request.kept_debug_path);
    if (!request.kept_path && request.module.kind == MODULE_FILE)
        request.kept_path = path_through_live_process(profile, &request.module);
    return (struct lookup_job){.request = request};
}

void job_clear(struct lookup_job *job)
{
    const struct lookup_request *request = &job->request;
    const void *owned[] = {request->kept_path, request->kept_debug_path, request->addresses,
                           request->calls,     request->exports,         request->by_symbol};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        g_free((void *)owned[i]);
    g_bytes_unref(job->answer);
}

/* The child of a process with threads may find a lock taken for good. The folder has two links of
 * its own, and one for each thread. */
static bool has_one_thread(void)
{
    struct stat status;
    return __libc_single_threaded ||
           (stat("/proc/self/task", &status) == 0 && status.st_nlink == 3);
}

void jobs_run(struct lookup_job *jobs, size_t count)
{
    if (count == 0)
        return;
    int downloads_fd = downloads_prepare();
    bool may_fork = has_one_thread();
    if ((!may_fork || host_is_library()) && host_run(jobs, count, downloads_fd))
        return;
    int error = errno ?: ENOEXEC;
    if (may_fork)
        pool_run(jobs, count);
    for (size_t i = 0; !may_fork && i < count; i++)
        jobs[i].error = error;
}

char *job_explain_failure(const struct lookup_job *job)
{
    const char *path = job->request.module.path;
    if (job->error)
        return g_strdup_printf("cannot start a process to read the symbols of %s: %s", path,
                               g_strerror(job->error));
    return g_strdup_printf("%s is too damaged to give names; rebuild or reinstall it", path);
}
