#include "capture/process/startup.h"

#include "capture/handler/signal_stack.h"
#include "capture/heap/heap.h"
#include "capture/linking/real.h"
#include "capture/process/environment.h"
#include "capture/process/loaded_code.h"
#include "capture/process/process.h"
#include "capture/process/session.h"
#include "capture/signals/signal_stacks.h"
#include "format/live_folder.h"
#include "format/output_path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
extern void *__dso_handle;

/* The first process of the tree says where the profile is. */
static int announcing_pid;
static struct stat first_stderr;
static char quoted_path[4 * PATH_MAX + 3];

static void say(const char *first, const char *second, const char *third)
{
    const struct iovec parts[] = {{"sprof: ", 7},
                                  {(char *)first, strlen(first)},
                                  {(char *)second, strlen(second)},
                                  {(char *)third, strlen(third)},
                                  {"\n", 1}};
    /* A closed pipe or a full file must not change how the program ends. */
    signal_mask fatal = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ);
    signal_mask mask = change_signal_mask(SIG_BLOCK, fatal);
    if (KERNEL(SYS_writev, STDERR_FILENO, parts, sizeof parts / sizeof *parts) < 0)
        KERNEL(SYS_rt_sigtimedwait, &fatal, NULL, &(struct timespec){0}, sizeof fatal);
    change_signal_mask(SIG_SETMASK, mask);
}

static void announce(void *unused)
{
    (void)unused;
    if (!announcing_pid || sampler.pid != announcing_pid || in_vfork_child() ||
        !__atomic_exchange_n(&announcing_pid, 0, __ATOMIC_RELAXED))
        return;
    sampler.writer.recording->announcing_pid = 0;
    /* By now descriptor 2 may be one of the program's own files. */
    struct stat now = {0};
    if (KERNEL(SYS_fstat, STDERR_FILENO, &now) != 0 || now.st_dev != first_stderr.st_dev ||
        now.st_ino != first_stderr.st_ino)
        return;
    if (sampler.writer.recording->has_samples || sampler.writer.recording->heap_interval)
        say("the profile is written; read it with: sprof report ", quoted_path, "");
    else if (active_clock_ns(sampler.writer.recording, monotonic_ns()) == 0)
        say("no samples in ", quoted_path, ", because it was paused or delayed for the whole run");
    else
        say("no samples in ", quoted_path,
            "; for a short run raise SPROF_RATE (-F), or use sprof run --min-samples");
}

static void end_process(void *status)
{
    process_note_ending(ENDING_EXIT, *(int *)status);
    heap_note_ending(HEAP_ENDED_BY_EXIT);
    announce(NULL);
    session_finish();
}

void startup_end_process(int status)
{
    if (session_file() && !in_vfork_child())
        run_on_spare_stack(end_process, &status);
}

void startup_end_sampling(enum obstacle obstacle)
{
    process_note_ending(ENDING_UNKNOWN, 0);
    process_note_sandbox(obstacle);
    announce(NULL);
    session_stop_for_good();
    if (environment_is_passed_on())
        environment_set_own(false);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    startup_end_process(status);
}

/* So that the command can be pasted into a shell. */
static void quote_path(const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:,@%=";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    char *end = stpcpy(quoted_path, quote);
    for (; *path; path++)
        if (*path == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = (unsigned char)*path < ' ' || *path == '\x7f' ? '?' : *path;
    stpcpy(end, quote);
}

static bool create_recording(struct recording_file *file, struct error_text *error_text)
{
    struct settings settings = {0};
    char path[PATH_MAX];
    if (!settings_read_environment(&settings, error_text) ||
        !heap_choose_settings(&settings, error_text) || !settings_check(&settings, error_text) ||
        !output_path_expand(settings.output, getpid(), path, error_text) ||
        !session_prepare(error_text) || !recording_create(file, path, &settings, error_text))
        return false;
    file->header->tree_cpu_ns = -cpu_of_children_ns(); /* an earlier image's */
    file->header->announcing_pid = settings.quiet ? 0 : getpid();
    return true;
}

/* The duty passes from image to image of the first process. */
static void prepare_to_announce(const struct recording_file *file)
{
    if (file->header->announcing_pid != getpid() ||
        file->header->pid_namespace != own_pid_namespace() ||
        fstat(STDERR_FILENO, &first_stderr) != 0)
        return;
    announcing_pid = getpid();
    char output[PATH_MAX];
    live_folder_output(file->path, output);
    quote_path(output);
    /* This runs before the program's exit handlers, many of which close stderr. */
    __cxa_thread_atexit_impl(announce, NULL, &__dso_handle);
}

/* Out of line, since its frame may be too much for a low limit on the stack. */
__attribute__((noinline)) static void start_as_asked(const char *join)
{
    struct recording_file file;
    struct error_text error_text;
    if (join) {
        /* A descendant that cannot join keeps quiet; the report names it as unsampled. */
        if (!recording_join(&file, join, &error_text)) {
            if (environment_preloads_sampler(__environ))
                environment_pass_on(join);
            return;
        }
        session_prepare(&error_text); /* only a foreign libc fails it */
    } else if (!create_recording(&file, &error_text)) {
        say(error_text.text, "; running without the profiler", "");
        environment_pass_on("");
        return;
    }
    char entry[JOIN_ENTRY_SIZE];
    if (!join)
        recording_join_entry(&file, entry);
    environment_pass_on(join ?: strchr(entry, '=') + 1);
    prepare_to_announce(&file);
    if (wrappers_are_active())
        process_note_arguments();
    /* Unlike atexit, this runs after every library's destructors. */
    on_exit(at_exit, NULL);
    session_attach(&file);
}

static void start_if_asked(void)
{
    const char *join = environment_value(__environ, JOIN_VARIABLE);
    const char *output = environment_value(__environ, "SPROF_OUTPUT");
    if (!join && !environment_preloads_sampler(__environ) && !(output && *output))
        return;
    if (!limits_are_low()) {
        start_as_asked(join);
        return;
    }
    if (!join)
        say("a limit leaves no room, so running without the profiler; ",
            obstacle_remedy(OBSTACLE_LOW_LIMIT), "");
    environment_set_own(false);
}

/* Its checks would take our probes of memory for the program's faults. */
static bool runs_under_valgrind(void)
{
    return strstr(environment_value(__environ, "LD_PRELOAD") ?: "", "/vgpreload_core-");
}

__attribute__((constructor)) static void start_once(void)
{
    static bool tried;
    if (!bind_symbols() || tried || !__environ)
        return;
    tried = true;
    int error = errno;
    if (!getauxval(AT_SECURE) && !runs_under_valgrind())
        start_if_asked();
    errno = error;
}

/* Every library's start-up code calls this if it exists, before the library's constructors. Those
 * run before a preloaded library's own, and would otherwise go unsampled. */
EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
    start_once();
    if (sampler.running && sampler.plan.timer == TIMER_AUTO)
        loaded_code_update();
}

/* ASan refuses to start unless it comes first, though our wrappers pass every call on to it. */
EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
