#include "cli/run/group_watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCHER_NAME "signal-witness"
enum { ANSWER_WITHIN_MS = 1000 };

static int channel = -1;

/* Whoever kills sprof by name must miss the watcher, or the signal would pass for the group's. */
static void take_another_name(void)
{
    prctl(PR_SET_NAME, WATCHER_NAME);
    /* The kernel lays the arguments out just below the environment. */
    if (environ[0] > program_invocation_name)
        strncpy(program_invocation_name, WATCHER_NAME, environ[0] - program_invocation_name - 1);
}

_Noreturn static void answer_questions(int socket)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    take_another_name();
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (unsigned char asked; read(STDIN_FILENO, &asked, 1) == 1;) {
        sigemptyset(&signals);
        sigaddset(&signals, asked);
        bool got = sigtimedwait(&signals, NULL, &(struct timespec){0}) == asked;
        send(STDIN_FILENO, &got, 1, 0);
    }
    _exit(0);
}

void group_watch_start(void)
{
    int sockets[2];
    if (channel >= 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return;
    /* It is a grandchild, so that scripts find the command as our only child. */
    pid_t go_between = _Fork();
    if (go_between == 0) {
        if (_Fork() == 0)
            answer_questions(sockets[1]);
        _exit(0);
    }
    if (go_between > 0)
        waitpid(go_between, NULL, 0);
    close(sockets[1]);
    channel = sockets[0];
}

bool group_got(int signal_number)
{
    unsigned char question = signal_number;
    bool got = false;
    struct pollfd answer = {.fd = channel, .events = POLLIN};
    if (send(channel, &question, 1, MSG_NOSIGNAL) != 1 || poll(&answer, 1, ANSWER_WITHIN_MS) != 1 ||
        read(channel, &got, 1) != 1)
        group_watch_stop();
    return got;
}

void group_watch_stop(void)
{
    if (channel >= 0)
        close(channel);
    channel = -1;
}
