#include "cli/live/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping of lines. */
#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define GO_HOME "\033[H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

static struct termios original_mode;
static sigset_t original_mask;
static bool has_keyboard;
static int signals = -1;

void screen_open(void)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&set, handled[i]);
    sigprocmask(SIG_BLOCK, &set, &original_mask);
    signals = signalfd(-1, &set, SFD_CLOEXEC);

    /* From the background, as under timeout, touching the keyboard would stop us. */
    has_keyboard =
        tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &original_mode) == 0;
    if (has_keyboard) {
        struct termios mode = original_mode;
        mode.c_lflag &= ~(ICANON | ECHO);
        mode.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    }
    fputs(ENTER_SCREEN, stdout);
}

void screen_show(const char *text)
{
    g_autoptr(GString) lines = g_string_new(text);
    g_string_replace(lines, "\n", "\n" ERASE_LINE, 0);
    printf(GO_HOME ERASE_LINE "%s" ERASE_BELOW, lines->str);
    fflush(stdout);
}

static int key_for_signal(void)
{
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGWINCH)
        return KEY_NONE;
    if (signal.ssi_signo != SIGTSTP)
        return KEY_QUIT;
    screen_close();
    raise(SIGTSTP);
    screen_open();
    return KEY_NONE;
}

int screen_wait(gint64 microseconds)
{
    struct pollfd sources[] = {{.fd = signals, .events = POLLIN},
                               {.fd = has_keyboard ? STDIN_FILENO : -1, .events = POLLIN}};
    if (poll(sources, G_N_ELEMENTS(sources), CLAMP(microseconds / 1000, 0, G_MAXINT)) <= 0)
        return KEY_NONE;
    if (sources[0].revents)
        return key_for_signal();
    unsigned char key;
    return read(STDIN_FILENO, &key, 1) == 1 ? key : KEY_QUIT;
}

void screen_close(void)
{
    fputs(LEAVE_SCREEN, stdout);
    fflush(stdout);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &original_mode);
    close(signals);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}
