#include "cli/run/program.h"

#include "cli/common/messages.h"
#include "format/program_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0, or the errno value with which an exec would fail. */
static int execution_error(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return eaccess(path, X_OK) == 0 ? 0 : errno;
}

/* Not g_find_program_in_path, which cannot tell "not found" from "not executable". */
static char *search_path(const char *name, int *cause)
{
    if (strchr(name, '/')) {
        *cause = execution_error(name);
        return *cause ? NULL : g_strdup(name);
    }
    *cause = ENOENT;
    const char *search = g_getenv("PATH") ?: "/bin:/usr/bin";
    g_auto(GStrv) folders = g_strsplit(*search ? search : ".", ":", 0);
    for (char **folder = folders; *name && *folder; folder++) {
        g_autofree char *path = g_strconcat(**folder ? *folder : ".", "/", name, NULL);
        int error = execution_error(path);
        if (!error)
            return g_steal_pointer(&path);
        if (error == EACCES && g_file_test(path, G_FILE_TEST_EXISTS))
            *cause = EACCES;
    }
    return NULL;
}

int program_cannot_run(const char *name, int cause)
{
    if (cause == ENOENT && !strchr(name, '/') && execution_error(name) == 0)
        note("%s: command not found; for the one in this folder, write ./%s", name, name);
    else if (cause == ENOENT && !strchr(name, '/'))
        note("%s: command not found; check its spelling and PATH", name);
    else if (cause == ENOENT)
        note("cannot run %s: %s; check the path, or build it first", name, g_strerror(cause));
    else if (cause == EACCES)
        note("cannot run %s: %s; make it executable with chmod +x", name, g_strerror(cause));
    else
        note("cannot run %s: %s", name, g_strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static void judge_binary(struct program *program, const char *path, enum obstacle obstacle)
{
    program->cause = obstacle;
    if (obstacle == OBSTACLE_NONE || obstacle == OBSTACLE_OWN_LOADER)
        return;
    program->no_preload = obstacle_bars_library(obstacle);
    program->reason_for_perf = obstacle_yields_to_perf(obstacle) ? obstacle_text(obstacle) : NULL;
    program->obstacle =
        g_strdup_printf("%s %s, so the sampler cannot be loaded into it and it runs unsampled; %s",
                        path, obstacle_text(obstacle), obstacle_remedy(obstacle));
}

/* What runs a script: its interpreter, or the program that env is told to find. */
static char *interpreter_of(const struct program_file *script)
{
    int cause;
    bool through_env = *script->argument && strcmp(script->interpreter, "/usr/bin/env") == 0;
    return (through_env ? search_path(script->argument, &cause) : NULL)
               ?: g_strdup(script->interpreter);
}

static int lacks_interpreter(const struct program *program, const char *interpreter, int cause)
{
    note("cannot run %s: its interpreter %s: %s; %s", program->path, interpreter, g_strerror(cause),
         g_str_has_suffix(interpreter, "\r") ? "save the script with Unix line endings"
                                             : "install that, or name another");
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static int inspect(struct program *program, const char *path, int depth)
{
    const struct program_file file = program_file_read(AT_FDCWD, path);
    g_autofree char *needed = file.is_script ? interpreter_of(&file) : g_strdup(file.interpreter);
    int cause = *needed ? execution_error(needed) : 0;
    if (cause)
        return lacks_interpreter(program, needed, cause);
    if (file.is_script)
        return depth < SCRIPT_DEPTH_MAX ? inspect(program, needed, depth + 1)
                                        : program_cannot_run(program->path, ELOOP);
    judge_binary(program, path, file.obstacle);
    return STATUS_OK;
}

int program_find(struct program *program, const char *name)
{
    int cause;
    program->path = search_path(name, &cause);
    return program->path ? inspect(program, program->path, 0) : program_cannot_run(name, cause);
}
