#include "capture/process/launch.h"

#include "capture/handler/memory.h"
#include "capture/handler/signal_stack.h"
#include "capture/process/environment.h"
#include "capture/process/process.h"
#include "format/program_file.h"
#include "record/tasks.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A wild pointer must come back from the kernel as EFAULT. */
static bool string_is_readable(struct memory *memory, const char *text)
{
    for (size_t rest; memory_probe(memory, (uintptr_t)text, 1); text += rest) {
        rest = PAGE_BYTES - (uintptr_t)text % PAGE_BYTES;
        if (memchr(text, '\0', rest))
            return true;
    }
    return false;
}

static bool environment_is_readable(struct memory *memory, char *const *entry)
{
    if (!entry || entry == __environ)
        return true;
    for (; memory_probe(memory, (uintptr_t)entry, sizeof *entry); entry++)
        if (!*entry || !string_is_readable(memory, *entry))
            return !*entry;
    return false;
}

static bool is_executable(int folder, const char *path)
{
    return !*path || KERNEL(SYS_faccessat, folder, path, X_OK) == 0;
}

/* The file that will run, which may be in `found`; or NULL if the launch will fail. */
static const char *find_program(const struct launch *launch, char found[PATH_MAX])
{
    if (!launch->searches_path || strchr(launch->path, '/'))
        return is_executable(launch->folder, launch->path) ? launch->path : NULL;
    const char *folders = environment_value(__environ, "PATH") ?: "/bin:/usr/bin";
    size_t name_size = strlen(launch->path) + 1;
    for (size_t length;; folders += length + 1) {
        length = strcspn(folders, ":");
        if (length + 1 + name_size <= PATH_MAX) {
            memcpy(mempcpy(mempcpy(found, folders, length), "/", length ? 1 : 0), launch->path,
                   name_size);
            if (is_executable(AT_FDCWD, found))
                return found;
        }
        if (!folders[length])
            return NULL;
    }
}

static const char *name_of(const struct launch *launch, struct memory *memory)
{
    bool by_argument = !*launch->path && is_readable(launch->arguments, sizeof(char *)) &&
                       string_is_readable(memory, launch->arguments[0]);
    return by_argument ? launch->arguments[0] : launch->path;
}

/* Of two, the one that decides whether the library may be preloaded. */
static enum obstacle worse_of(enum obstacle first, enum obstacle second)
{
    return !first || (obstacle_bars_library(second) && !obstacle_bars_library(first)) ? second
                                                                                      : first;
}

static void inspect(void *argument)
{
    struct launch *launch = argument;
    struct memory memory = {0};
    if (!string_is_readable(&memory, launch->path) ||
        !environment_is_readable(&memory, launch->environment))
        return;
    /* A spawn may change its folder first, and find what we do not. */
    char found[PATH_MAX];
    const char *path = find_program(launch, found);
    if (!path && !launch->is_spawn)
        return;
    enum obstacle obstacle = worse_of(path ? program_obstacle(launch->folder, path) : OBSTACLE_NONE,
                                      environment_obstacle(launch->environment));
    launch->preload = !obstacle_bars_library(obstacle);
    launch->environment_room = environment_room(launch->environment, launch->preload);

    int pid = launch->is_spawn ? 0 : (int)KERNEL(SYS_getpid);
    const char *name = name_of(launch, &memory);
    launch->note = writer_add_launch(&sampler.writer, sampler.process, pid, monotonic_ns(), name,
                                     strnlen(name, PATH_MAX));
    if (launch->note)
        launch->note->obstacle = obstacle;
    if (pid == sampler.pid)
        process_before_exec();
}

void launch_prepare(struct launch *launch, bool may_sample)
{
    if (may_sample)
        run_on_spare_stack(inspect, launch);
    else if (environment_is_passed_on())
        launch->environment_room = environment_room(launch->environment, false);
}
