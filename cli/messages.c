#include "cli/messages.h"

#include "cli/arguments.h"
#include "cli/terminal.h"

#define ERASE_LINE "\r\033[K"

/* The lock covers the progress line, and keeps it out of the middle of a message. */
static GMutex lock;
static GCond progress_changed;
static GThread *progress_thread;
static const char *progress_activity; /* NULL tells the thread to end */
static bool progress_started, progress_visible;

static void erase_progress(void)
{
    if (progress_visible)
        fputs(ERASE_LINE, stderr);
    progress_visible = false;
}

G_GNUC_PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *shown = text_safe(text, true);
    g_mutex_lock(&lock);
    erase_progress();
    fprintf(stderr, "sprof: %s\n", shown);
    g_mutex_unlock(&lock);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return STATUS_FAILED;
}

int fail_with(const GError *error)
{
    return fail("%s", error->message);
}

int wrong_call(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'sprof %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    /* A command that ends as another program did keeps the low statuses for that program. */
    return command && command->operands == OPERANDS_COMMAND ? STATUS_RUN_FAILED : STATUS_WRONG_CALL;
}

int unknown_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (is_misspelling(name, (*command)->name))
            return wrong_call(NULL, "there is no command '%s'; did you mean '%s'?", name,
                              (*command)->name);
    g_autofree char *program = g_find_program_in_path(name);
    if (program)
        return wrong_call(NULL, "there is no command '%s'; to profile it, use 'sprof run %s'", name,
                          name);
    return wrong_call(NULL, "there is no %s '%s'", *name == '-' ? "option" : "command", name);
}

static void *show_progress(G_GNUC_UNUSED void *unused)
{
    gint64 next_us = g_get_monotonic_time() + G_USEC_PER_SEC;
    g_mutex_lock(&lock);
    progress_started = true;
    g_cond_signal(&progress_changed);
    for (unsigned seconds = 0; progress_activity;) {
        if (g_cond_wait_until(&progress_changed, &lock, next_us))
            continue;
        if (progress_activity) {
            fprintf(stderr, ERASE_LINE "%s... %u s", progress_activity, ++seconds);
            progress_visible = true;
        }
        next_us += G_USEC_PER_SEC;
    }
    erase_progress();
    g_mutex_unlock(&lock);
    return NULL;
}

static void set_activity(const char *activity)
{
    g_mutex_lock(&lock);
    progress_activity = activity;
    g_cond_signal(&progress_changed);
    g_mutex_unlock(&lock);
}

/* A thread that is starting holds locks of the allocator's, and a worker forked at that moment
 * would wait for them for ever. So this returns only once the thread is at rest. */
static void start_progress_thread(void)
{
    g_mutex_lock(&lock);
    progress_started = false;
    progress_thread = g_thread_try_new("progress", show_progress, NULL, NULL);
    while (progress_thread && !progress_started)
        g_cond_wait(&progress_changed, &lock);
    g_mutex_unlock(&lock);
}

void progress_begin(const char *activity)
{
    if (!terminal_of(stderr).can_redraw)
        return;
    set_activity(activity);
    if (!progress_thread)
        start_progress_thread();
}

void progress_end(void)
{
    if (!progress_thread)
        return;
    set_activity(NULL);
    g_thread_join(g_steal_pointer(&progress_thread));
}
