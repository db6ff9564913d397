/* The ways to start a program, each of which passes the recording on to it. */
#include "capture/handler/sampler.h"
#include "capture/process/environment.h"
#include "capture/process/launch.h"
#include "capture/process/session.h"
#include "capture/signals/signals.h"
#include "capture/wrappers/old_versions.h"
#include "capture/wrappers/sandbox.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

/* A crash handler may start a program from a small stack. */
enum { MOST_ROOM_ON_STACK = 256 };

/* Makes the real call, and returns 0 or an errno. A spawn also sets `pid`. */
struct call;
typedef int performer(const struct call *call, char *const *environment, pid_t *pid);

struct call {
    struct launch launch;
    performer *perform;
    int flags; /* of execveat */

    __typeof__(posix_spawn) *spawn;
    int *result; /* a pid or a pidfd */
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int perform_in_room(const struct call *call, pid_t *pid)
{
    const struct launch *launch = &call->launch;
    size_t size = launch->environment_room;
    if (!size)
        return call->perform(call, launch->environment, pid);
    /* What a vfork child maps stays with its parent, and a sandbox may allow no mapping. */
    bool maps = size > MOST_ROOM_ON_STACK && sampler.pid && !in_vfork_child();
    long mapped = maps ? KERNEL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : -1;
    void *room = mapped < 0 ? alloca(size) : (void *)mapped;
    int error =
        call->perform(call, environment_for_child(launch->environment, launch->preload, room), pid);
    if (mapped >= 0)
        KERNEL(SYS_munmap, mapped, size);
    return error;
}

static int start_program(struct call *call)
{
    struct launch *launch = &call->launch;
    bool is_confined = sandbox_confines_caller();
    launch_prepare(launch, session_file() && sampler.running && !is_confined);
    struct inherited_signal inherited = {0};
    if (!is_confined && bind_symbols())
        inherited = signals_before_exec();
    pid_t pid = 0;
    int error = perform_in_room(call, &pid);
    if (error == E2BIG && launch->preload) {
        launch->preload = false;
        launch->environment_room = environment_room(launch->environment, false);
        if (launch->note)
            launch->note->obstacle = OBSTACLE_LOW_LIMIT;
        error = perform_in_room(call, &pid);
    }
    signals_after_exec(inherited);
    if (launch->note)
        launch->note->pid = pid;
    return error;
}

#define PERFORMER(function, ...)                                                                   \
    DECLARE_REAL(function);                                                                        \
    static int by_##function(const struct call *call, char *const *environment, pid_t *pid)        \
    {                                                                                              \
        (void)pid;                                                                                 \
        const struct launch *launch = &call->launch;                                               \
        REAL(function)(__VA_ARGS__);                                                               \
        return errno;                                                                              \
    }

PERFORMER(execve, launch->path, launch->arguments, environment)
PERFORMER(execvpe, launch->path, launch->arguments, environment)
PERFORMER(execveat, launch->folder, launch->path, launch->arguments, environment, call->flags)
PERFORMER(fexecve, launch->folder, launch->arguments, environment)

static int exec_by(performer *perform, int folder, const char *path, char *const *arguments,
                   char *const *environment, int flags)
{
    errno = start_program(&(struct call){.launch = {.folder = folder,
                                                    .path = path,
                                                    .searches_path = perform == by_execvpe,
                                                    .arguments = arguments,
                                                    .environment = environment},
                                         .perform = perform,
                                         .flags = flags});
    return -1;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_by(by_execve, AT_FDCWD, path, arguments, environment, 0);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return exec_by(by_execve, AT_FDCWD, path, arguments, __environ, 0);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return exec_by(by_execvpe, AT_FDCWD, name, arguments, environment, 0);
}

EXPORT int execvp(const char *name, char *const arguments[])
{
    return exec_by(by_execvpe, AT_FDCWD, name, arguments, __environ, 0);
}

EXPORT int execveat(int folder, const char *path, char *const arguments[],
                    char *const environment[], int flags)
{
    return exec_by(by_execveat, folder, path, arguments, environment, flags);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    return exec_by(by_fexecve, fd, "", arguments, environment, 0);
}

static int exec_list(performer *perform, const char *path, const char *first, va_list rest,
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
    char **environment = has_environment ? va_arg(rest, char **) : __environ;
    return exec_by(perform, AT_FDCWD, path, arguments, environment, 0);
}

#define WRAP_EXEC_LIST(function, perform, has_environment)                                         \
    EXPORT int function(const char *path, const char *first, ...)                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(perform, path, first, rest, has_environment);                       \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_EXEC_LIST(execl, by_execve, false)
WRAP_EXEC_LIST(execle, by_execve, true)
WRAP_EXEC_LIST(execlp, by_execvpe, false)

static int by_spawn(const struct call *call, char *const *environment, pid_t *pid)
{
    int unwanted, *result = call->result ?: &unwanted;
    int error = call->spawn(result, call->launch.path, call->actions, call->attributes,
                            call->launch.arguments, environment);
    *pid = error ? 0 : *result;
    return error;
}

/* These came with glibc 2.39. Only callers that name that version get ours, so that a program which
 * looks for them in an older one finds none. */
int pidfd_getpid(int fd);
__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;
DECLARE_REAL(pidfd_getpid);
EXPORT_VERSION(new_pidfd_spawn, pidfd_spawn, "GLIBC_2.39");
EXPORT_VERSION(new_pidfd_spawnp, pidfd_spawnp, "GLIBC_2.39");

static int by_pidfd_spawn(const struct call *call, char *const *environment, pid_t *pid)
{
    int error = by_spawn(call, environment, pid), kept = errno;
    if (!error)
        *pid = call->launch.note && REAL(pidfd_getpid) ? REAL(pidfd_getpid)(*pid) : 0;
    *pid = *pid > 0 ? *pid : 0;
    errno = kept;
    return error;
}

#define WRAP_SPAWN(function, performer, searches, real)                                            \
    EXPORT int function(int *result, const char *path, const posix_spawn_file_actions_t *actions,  \
                        const posix_spawnattr_t *attributes, char *const arguments[],              \
                        char *const environment[])                                                 \
    {                                                                                              \
        return start_program(&(struct call){.launch = {.folder = AT_FDCWD,                         \
                                                       .path = path,                               \
                                                       .searches_path = (searches),                \
                                                       .is_spawn = true,                           \
                                                       .arguments = arguments,                     \
                                                       .environment = environment},                \
                                            .perform = (performer),                                \
                                            .spawn = (real),                                       \
                                            .result = result,                                      \
                                            .actions = actions,                                    \
                                            .attributes = attributes});                            \
    }

DECLARE_REAL(posix_spawn);
DECLARE_REAL(posix_spawnp);
DECLARE_REAL(pidfd_spawn);
DECLARE_REAL(pidfd_spawnp);

WRAP_SPAWN(posix_spawn, by_spawn, false, REAL(posix_spawn))
WRAP_SPAWN(posix_spawnp, by_spawn, true, REAL(posix_spawnp))
WRAP_SPAWN(new_pidfd_spawn, by_pidfd_spawn, false, REAL(pidfd_spawn))
WRAP_SPAWN(new_pidfd_spawnp, by_pidfd_spawn, true, REAL(pidfd_spawnp))

#if HAS_LIBC_BEFORE_2_17
DECLARE_OLD_VERSION(posix_spawn);
DECLARE_OLD_VERSION(posix_spawnp);
WRAP_SPAWN(old_posix_spawn, by_spawn, false, REAL_OLD(posix_spawn) ?: REAL(posix_spawn))
WRAP_SPAWN(old_posix_spawnp, by_spawn, true, REAL_OLD(posix_spawnp) ?: REAL(posix_spawnp))
#endif
