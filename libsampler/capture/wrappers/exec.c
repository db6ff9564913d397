/* The ways to start a program, each of which passes the recording on to it. */
#include "capture/handler/sampler.h"
#include "capture/process/environment.h"
#include "capture/process/process.h"
#include "capture/process/session.h"
#include "capture/wrappers/old_versions.h"
#include "capture/wrappers/signals.h"
#include "record/tasks.h"

#include <alloca.h>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

DECLARE_REAL(execve);
DECLARE_REAL(execvpe);
DECLARE_REAL(execveat);
DECLARE_REAL(fexecve);
DECLARE_REAL(posix_spawn);
DECLARE_REAL(posix_spawnp);
DECLARE_OLD_VERSION(posix_spawn);
DECLARE_OLD_VERSION(posix_spawnp);

struct launch {
    enum { BY_PATH, BY_SEARCH, BY_FOLDER, BY_DESCRIPTOR } how;
    const char *path;
    char *const *arguments, *const *environment;
    int fd, flags;

    __typeof__(posix_spawn) *spawns; /* and then: */
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int perform(const struct launch *launch, char *const *environment)
{
    if (launch->spawns)
        return launch->spawns(launch->pid, launch->path, launch->actions, launch->attributes,
                              launch->arguments, environment);
    switch (launch->how) {
    case BY_PATH:
        return REAL(execve)(launch->path, launch->arguments, environment);
    case BY_SEARCH:
        return REAL(execvpe)(launch->path, launch->arguments, environment);
    case BY_FOLDER:
        return REAL(execveat)(launch->fd, launch->path, launch->arguments, environment,
                              launch->flags);
    default:
        return REAL(fexecve)(launch->fd, launch->arguments, environment);
    }
}

enum target { TARGET_MISSING, TARGET_32_BIT, TARGET_OTHER };

static enum target target_at(const char *path)
{
    if (KERNEL(SYS_access, path, X_OK) != 0)
        return TARGET_MISSING;
    char start[EI_NIDENT] = "";
    long fd = KERNEL(SYS_open, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0) {
        KERNEL(SYS_pread64, fd, start, sizeof start, 0);
        KERNEL(SYS_close, fd);
    }
    bool is_32_bit = memcmp(start, ELFMAG, SELFMAG) == 0 && start[EI_CLASS] == ELFCLASS32;
    return is_32_bit ? TARGET_32_BIT : TARGET_OTHER;
}

static enum target target_of(const struct launch *launch)
{
    if (launch->how == BY_FOLDER || launch->how == BY_DESCRIPTOR)
        return TARGET_OTHER;
    if (launch->how == BY_PATH || strchr(launch->path, '/'))
        return target_at(launch->path);
    const char *folders = environment_value(environ, "PATH") ?: "/bin:/usr/bin";
    size_t name_size = strnlen(launch->path, NAME_MAX) + 1;
    char path[strnlen(folders, PATH_MAX) + 1 + name_size];
    for (size_t length;; folders += length + 1) {
        length = strcspn(folders, ":");
        enum target target = TARGET_MISSING;
        if (length < PATH_MAX && !launch->path[name_size - 1]) {
            memcpy(mempcpy(mempcpy(path, folders, length), "/", length ? 1 : 0), launch->path,
                   name_size);
            target = target_at(path);
        }
        if (target != TARGET_MISSING || !folders[length])
            return target;
    }
}

static struct launch_block *note_launch(const struct launch *launch, int pid)
{
    const char *path = (launch->path && launch->path[0]) || !launch->arguments
                           ? launch->path
                           : launch->arguments[0];
    size_t length = path ? strnlen(path, PATH_MAX) : 0;
    return writer_add_launch(&sampler.writer, sampler.process, pid, monotonic_ns(), path ?: "",
                             length);
}

static int launch_program(struct launch launch)
{
    char *const *environment = launch.environment;
    struct launch_block *note = NULL;
    pid_t spawned = 0;
    launch.pid = launch.pid ?: &spawned;
    if (session_file() && sampler.running) {
        enum target target = target_of(&launch);
        int pid = launch.spawns ? 0 : (int)KERNEL(SYS_getpid);
        environment = environment_for_child(environment, target != TARGET_32_BIT,
                                            alloca(environment_room(environment)));
        note = target == TARGET_MISSING ? NULL : note_launch(&launch, pid);
        if (note && pid == sampler.pid)
            process_before_exec();
    } else if (session_is_confined()) {
        environment =
            environment_for_child(environment, false, alloca(environment_room(environment)));
    }
    struct inherited_signal inherited = signals_before_exec();
    int result = perform(&launch, environment);
    signals_after_exec(inherited);
    if (note)
        note->pid = launch.spawns && result == 0 ? *launch.pid : 0;
    return result;
}

static int exec_by(int how, const char *path, char *const *arguments, char *const *environment)
{
    return launch_program((struct launch){
        .how = how, .path = path, .arguments = arguments, .environment = environment});
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_by(BY_PATH, path, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return exec_by(BY_PATH, path, arguments, environ);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return exec_by(BY_SEARCH, name, arguments, environment);
}

EXPORT int execvp(const char *name, char *const arguments[])
{
    return exec_by(BY_SEARCH, name, arguments, environ);
}

EXPORT int execveat(int folder, const char *path, char *const arguments[],
                    char *const environment[], int flags)
{
    return launch_program((struct launch){.how = BY_FOLDER,
                                          .path = path,
                                          .arguments = arguments,
                                          .environment = environment,
                                          .fd = folder,
                                          .flags = flags});
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    return launch_program((struct launch){.how = BY_DESCRIPTOR,
                                          .path = "",
                                          .arguments = arguments,
                                          .environment = environment,
                                          .fd = fd});
}

static int exec_list(int how, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec_by(how, path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_EXEC_LIST(function, how, has_environment)                                             \
    EXPORT int function(const char *path, const char *first, ...)                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(how, path, first, rest, has_environment);                           \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define WRAP_SPAWN(function, by, real)                                                             \
    EXPORT int function(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,   \
                        const posix_spawnattr_t *attributes, char *const arguments[],              \
                        char *const environment[])                                                 \
    {                                                                                              \
        return launch_program((struct launch){.how = (by),                                         \
                                              .path = path,                                        \
                                              .arguments = arguments,                              \
                                              .environment = environment,                          \
                                              .spawns = (real),                                    \
                                              .pid = pid,                                          \
                                              .actions = actions,                                  \
                                              .attributes = attributes});                          \
    }

WRAP_EXEC_LIST(execl, BY_PATH, false)
WRAP_EXEC_LIST(execle, BY_PATH, true)
WRAP_EXEC_LIST(execlp, BY_SEARCH, false)
WRAP_SPAWN(posix_spawn, BY_PATH, REAL(posix_spawn))
WRAP_SPAWN(posix_spawnp, BY_SEARCH, REAL(posix_spawnp))
WRAP_SPAWN(old_posix_spawn, BY_PATH, REAL_OLD(posix_spawn) ?: REAL(posix_spawn))
WRAP_SPAWN(old_posix_spawnp, BY_SEARCH, REAL_OLD(posix_spawnp) ?: REAL(posix_spawnp))
