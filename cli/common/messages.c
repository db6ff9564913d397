#include "cli/common/messages.h"

#include "cli/common/arguments.h"
#include "cli/common/terminal.h"
#include "symbols/lookup/downloads.h"

#include <signal.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

/* The lock covers the progress line, and keeps it out of the middle of a message. */
static GMutex lock;
static GCond progress_changed;
static GThread *progress_thread;
static const char *progress_activity; /* NULL tells the thread to end */
static bool progress_visible;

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

/* A download can take long, so a log is told of it too, once. */
static void draw_progress(unsigned seconds)
{
    static bool told;
    struct download_progress download = downloads_progress();
    progress_visible = terminal_of(stderr).can_redraw;
    if (!progress_visible) {
        if (download.active && !told)
            fputs("sprof: downloading debug info from DEBUGINFOD_URLS; Ctrl-C skips it\n", stderr);
        told |= download.active;
    } else if (download.active) {
        fprintf(stderr,
                ERASE_LINE "Downloading debug info (Ctrl-C skips it)... %.1f of %.1f MB, %u s",
                (double)download.received / 1e6, (double)download.expected / 1e6, seconds);
    } else {
        fprintf(stderr, ERASE_LINE "%s... %u s", progress_activity, seconds);
    }
}

static void *show_progress(G_GNUC_UNUSED void *unused)
{
    gint64 next_us = g_get_monotonic_time() + G_USEC_PER_SEC;
    g_mutex_lock(&lock);
    for (unsigned seconds = 0; progress_activity;) {
        if (g_cond_wait_until(&progress_changed, &lock, next_us))
            continue;
        if (progress_activity)
            draw_progress(++seconds);
        next_us += G_USEC_PER_SEC;
    }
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

/* Ctrl-C ends a download if there is one, and else does what it would have done. */
static struct {
    bool caught, was_blocked;
    volatile sig_atomic_t owed;
    struct sigaction usual;
} interrupt;

static void on_interrupt(int number)
{
    if (downloads_cancel())
        return;
    interrupt.owed = true;
    if (!interrupt.was_blocked) {
        sigaction(number, &interrupt.usual, NULL);
        kill(getpid(), number);
    }
}

static bool block_interrupt(int how)
{
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGINT);
    pthread_sigmask(how, &only, &before);
    return sigismember(&before, SIGINT);
}

static void catch_interrupt(void)
{
    sigaction(SIGINT, NULL, &interrupt.usual);
    interrupt.caught = interrupt.usual.sa_handler != SIG_IGN;
    if (!interrupt.caught)
        return;
    interrupt.owed = false;
    interrupt.was_blocked = block_interrupt(SIG_BLOCK);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              NULL);
    block_interrupt(SIG_UNBLOCK);
}

static void release_interrupt(void)
{
    if (!interrupt.caught)
        return;
    interrupt.caught = false;
    block_interrupt(interrupt.was_blocked ? SIG_BLOCK : SIG_UNBLOCK);
    sigaction(SIGINT, &interrupt.usual, NULL);
    if (interrupt.owed && interrupt.was_blocked)
        kill(getpid(), SIGINT);
}

void progress_begin(const char *activity)
{
    if (!terminal_of(stderr).can_redraw && !downloads_are_on())
        return;
    set_activity(activity);
    if (!progress_thread)
        progress_thread = g_thread_try_new("progress", show_progress, NULL, NULL);
    if (downloads_are_on() && !interrupt.caught)
        catch_interrupt();
}

void progress_show(const char *text)
{
    enum { LOG_INTERVAL_US = 10 * G_USEC_PER_SEC };
    static gint64 logged_us;
    if (terminal_of(stderr).can_redraw) {
        fprintf(stderr, ERASE_LINE "%s", text);
        progress_visible = true;
    } else if (!logged_us || g_get_monotonic_time() - logged_us >= LOG_INTERVAL_US) {
        logged_us = g_get_monotonic_time();
        note("%c%s", g_ascii_tolower(text[0]), text + 1);
    }
}

void progress_end(void)
{
    set_activity(NULL);
    if (progress_thread)
        g_thread_join(g_steal_pointer(&progress_thread));
    erase_progress();
    release_interrupt();
}
