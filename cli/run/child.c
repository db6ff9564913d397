#include "cli/run/child.h"

#include "cli/common/command.h"
#include "cli/run/group_watch.h"
#include "format/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static const int other_forwarded_signals[] = {SIGABRT, SIGALRM, SIGUSR1, SIGUSR2, SIGWINCH,
                                              SIGPWR,  SIGTSTP, SIGCONT, SIGURG};

static sigset_t original_mask, ending, awaited;
static struct sigaction original_child_action;
static bool asked_to_end;
static struct rusage usage;

/* Keeps our own files off a closed stdin, stdout or stderr. The command finds those closed. */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

void hold_signals(void)
{
    reserve_standard_descriptors();
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction action;
        sigaction(ending_signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&ending, ending_signals[i]);
        sigaddset(&awaited, ending_signals[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(other_forwarded_signals); i++)
        sigaddset(&awaited, other_forwarded_signals[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&awaited, number);
    sigaddset(&awaited, SIGCHLD);

    /* With these two blocked, our own failed writes return errors. */
    sigset_t held = awaited;
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

bool was_asked_to_end(void)
{
    while (sigtimedwait(&ending, NULL, &(struct timespec){0}) > 0)
        asked_to_end = true;
    return asked_to_end;
}

void release_signals(void)
{
    /* After one request to end, more are likely on their way, meant for the command. */
    if (!was_asked_to_end())
        sigprocmask(SIG_UNBLOCK, &ending, NULL);
}

int watch_requests_to_end(void)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    /* A shell starts a job in the background with SIGINT ignored, yet scripts send it that. */
    sigaddset(&ending, SIGINT);
    return signalfd(-1, &ending, SFD_CLOEXEC);
}

pid_t child_start(const char *path, char *const *arguments, char *const *environment,
                  void (*before_exec)(pid_t child, void *context), void *context)
{
    int failure[2], cause = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, failure) != 0)
        return -1;
    /* Not posix_spawn, which cannot leave SIGCHLD ignored, and changes glibc's own signals. */
    pid_t child = fork();
    if (child == 0) {
        close(failure[0]);
        if (before_exec && read(failure[1], &cause, 1) < 0)
            _exit(STATUS_RUN_FAILED);
        sigaction(SIGCHLD, &original_child_action, NULL);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        execvpe(path, arguments, environment);
        _exit(write(failure[1], &errno, sizeof errno) < 0 ? STATUS_CANNOT_EXECUTE : STATUS_FAILED);
    }
    if (child < 0)
        cause = errno;
    close(failure[1]);
    if (before_exec && child > 0)
        before_exec(child, context);
    shutdown(failure[0], SHUT_WR);
    if (read(failure[0], &cause, sizeof cause) > 0)
        waitpid(child, NULL, 0);
    close(failure[0]);
    errno = cause;
    return cause ? -1 : child;
}

/* Our own descriptors all close on exec, so none of them is the child's. */
void leave_descriptors_to_child(void)
{
    AUTO_CLOSE int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct folder_listing listing = {.fd = folder};
    for (const char *name; (name = folder_listing_next(&listing));) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        if (g_ascii_isdigit(*name) && fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    reserve_standard_descriptors();
}

static void take_default_action(int number)
{
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void forward(const siginfo_t *signal, pid_t child)
{
    asked_to_end |= sigismember(&ending, signal->si_signo);
    /* A terminal signals its foreground group, but for a hangup, which goes to the leader. */
    bool from_terminal = signal->si_code == SI_KERNEL && signal->si_signo != SIGALRM &&
                         !(signal->si_signo == SIGHUP && getsid(0) == getpid());
    bool sent_to_group = group_got(signal->si_signo) || from_terminal;
    bool from_child = signal->si_code <= 0 && signal->si_pid == child;
    if (from_child || (sent_to_group && getpgid(child) == getpgrp()))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(child, signal->si_signo, signal->si_value);
    else
        kill(child, signal->si_signo);
}

/* Whether the child has stopped or ended. As process 1 of a container, we also bury its orphans. */
static bool has_changed(pid_t child, int *status)
{
    pid_t changed;
    do
        changed = wait4(getpid() == 1 ? -1 : child, status, WNOHANG | WUNTRACED, &usage);
    while (changed > 0 && changed != child);
    return changed == child;
}

int child_wait(pid_t child)
{
    for (;;) {
        int status;
        siginfo_t signal;
        if (!has_changed(child, &status)) {
            if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD)
                forward(&signal, child);
        } else if (!WIFSTOPPED(status)) {
            return status;
        } else if (WSTOPSIG(status) == SIGTSTP) {
            take_default_action(SIGTSTP); /* the shell is waiting for us, not for the child */
        }
    }
}

const struct rusage *child_usage(void)
{
    return &usage;
}

int end_as(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would replace the command's */
    take_default_action(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status); /* process 1 of a container cannot kill itself */
}

int or_our_failure(int wait_status)
{
    return wait_status ?: W_EXITCODE(STATUS_RUN_FAILED, 0);
}
