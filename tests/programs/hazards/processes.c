/* The ways that processes start, are replaced, and end. */
#include "scenario.h"
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#ifdef SYS_fork
#define RAW_FORK SYS_fork
#else
#define RAW_FORK SYS_clone, SIGCHLD, 0, 0, 0, 0
#endif

/* What every descendant ends up running. Its name tells which it is. */
SCENARIO(child)
{
    pthread_setname_np(pthread_self(), arguments[2]);
    work(50 * MS);
}

static int work_and_exit(void *name)
{
    pthread_setname_np(pthread_self(), name);
    work(50 * MS);
    _exit(0);
}

#define IN_CHILD(fork_call, action)                                                                \
    do {                                                                                           \
        pid_t child = (pid_t)(fork_call);                                                          \
        if (child == 0) {                                                                          \
            action;                                                                                \
            _exit(1);                                                                              \
        }                                                                                          \
        require_success_of(child);                                                                 \
    } while (0)
#define CHILD(name) ((char *[]){self, "child", name, NULL})

SCENARIO(tree)
{
    static char stack[1 << 16];
    char *self = arguments[0], *empty[] = {NULL}, command[4096];
    IN_CHILD(fork(), work_and_exit("fork"));
    IN_CHILD(_Fork(), work_and_exit("_Fork"));
    IN_CHILD(syscall(RAW_FORK), work_and_exit("raw fork"));
    require_success_of(clone(work_and_exit, stack + sizeof stack, SIGCHLD, "clone"));
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    IN_CHILD(vfork(), execv(self, CHILD("vfork")));
    IN_CHILD(fork(), execve(self, CHILD("execve"), empty));
    IN_CHILD(fork(), execvp(self, CHILD("execvp")));
    IN_CHILD(fork(), execvpe(self, CHILD("execvpe"), empty));
    IN_CHILD(fork(), (clearenv(), execl(self, self, "child", "execl", NULL)));
    IN_CHILD(fork(), execlp(self, self, "child", "execlp", NULL));
    IN_CHILD(fork(), execle(self, self, "child", "execle", NULL, empty));
    IN_CHILD(fork(), fexecve(open(self, O_RDONLY), CHILD("fexecve"), empty));
    IN_CHILD(fork(), execveat(AT_FDCWD, self, CHILD("execveat"), empty, 0));
    pid_t child;
    REQUIRE(posix_spawn(&child, self, NULL, NULL, CHILD("posix_spawn"), empty) == 0);
    require_success_of(child);
    REQUIRE(posix_spawnp(&child, self, NULL, NULL, CHILD("posix_spawnp"), environ) == 0);
    require_success_of(child);
    snprintf(command, sizeof command, "cd / && '%s' child system", self);
    REQUIRE(system(command) == 0);
    snprintf(command, sizeof command, "env -i '%s' child popen", self);
    REQUIRE(pclose(popen(command, "r")) == 0);

    int alive[2];
    REQUIRE(pipe(alive) == 0);
    IN_CHILD(fork(), if (daemon(0, 0) == 0) work_and_exit("daemon"));
    close(alive[1]);
    REQUIRE(read(alive[0], command, 1) == 0);
    REQUIRE(execl("/no/such/program", "none", NULL) == -1 && errno == ENOENT);
    work_and_exit("parent");
}

SCENARIO(large_fork)
{
    const size_t size = (size_t)512 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memset(memory, 1, size);
    for (int i = 0; i < 10; i++)
        IN_CHILD(fork(), _exit(0));
}

static _Atomic bool forks_done;

/* Each new address is one for libunwind to decode, under its mutex, as the main thread forks. */
static void *wander_through_libc(void *unused)
{
    char text[256];
    for (unsigned i = 0; !forks_done; i++) {
        snprintf(text, sizeof text, "%g %s %x", strtod("1.5e3", NULL) * i, strerror(i % 100), i);
        free(strdup(text));
    }
    return unused;
}

SCENARIO(fork_among_threads)
{
    pthread_t threads[] = {start_thread(wander_through_libc, NULL),
                           start_thread(wander_through_libc, NULL)};
    for (int i = 0; i < 100; i++)
        IN_CHILD(fork(), (work(MS), _exit(0)));
    forks_done = true;
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

/* At a high rate, a signal comes during every exec. */
SCENARIO(exec_chain)
{
    char left[16];
    long count = strtol(arguments[2], NULL, 10);
    snprintf(left, sizeof left, "%ld", count - 1);
    work(MS);
    if (count > 0)
        REQUIRE(execl(arguments[0], arguments[0], "exec_chain", left, NULL) == 0);
}

SCENARIO(stop_and_continue)
{
    pid_t child = fork();
    if (child == 0)
        work_and_exit("stopped");
    for (int i = 0; i < 50; i++) {
        kill(child, SIGSTOP);
        usleep(500);
        kill(child, SIGCONT);
        usleep(500);
    }
    require_success_of(child);
}

SCENARIO(die)
{
    const char *how = arguments[2];
    work(200 * MS);
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "SIGSEGV") == 0)
        *(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    if (strcmp(how, "Ctrl-C") == 0)
        kill(0, SIGINT);
    raise(strcmp(how, "SIGKILL") == 0 ? SIGKILL : SIGTERM);
}

static void *work_for_ever(void *unused)
{
    for (;;) {
        work(MS / 10);
        usleep(0);
    }
    return unused;
}

SCENARIO(exit_among_threads)
{
    for (int i = 0; i < 4; i++)
        start_thread(work_for_ever, NULL);
    work(50 * MS);
}

static void fork_and_exit(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    REQUIRE(child > 0);
}

static void respawn(int signal)
{
    static int left = 300;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        if (signal == SIGCHLD && left-- > 0)
            fork_and_exit();
}

/* A server that forks both in its main loop and in its SIGCHLD handler. */
SCENARIO(fork_in_a_handler)
{
    handle(SIGCHLD, respawn, SA_RESTART);
    for (int i = 0; i < 300; i++)
        fork_and_exit();
    work(50 * MS);
}

SCENARIO(exit_with_a_cancel_pending)
{
    work(50 * MS);
    pthread_cancel(pthread_self());
    _exit(7);
}

static void *sleep_undisturbed(void *unused)
{
    for (;;) {
        work(MS / 20);
        REQUIRE(usleep(1000) == 0);
    }
    return unused;
}

static ssize_t write_slowly(void *cookie, const char *text, size_t size)
{
    REQUIRE(!cookie && text && usleep(20000) == 0);
    return (ssize_t)size;
}

/* stdio is flushed after the last exit handler, when the profile is closed. */
SCENARIO(sleeps_during_exit)
{
    for (int i = 0; i < 8; i++)
        start_thread(sleep_undisturbed, NULL);
    work(50 * MS);
    fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
}

static void *poll_undisturbed(void *unused)
{
    struct epoll_event event;
    REQUIRE(epoll_wait(epoll_create1(0), &event, 1, -1) < -1);
    return unused;
}

/* An ignored SIGCHLD that finds the parent's thread blocking it wakes some other thread instead. */
SCENARIO(children_end_unnoticed)
{
    /* Since 2.41, glibc's own fork blocks every signal, and so disturbs the poll without us. */
    if (strverscmp(gnu_get_libc_version(), "2.41") < 0)
        start_thread(poll_undisturbed, NULL);
    for (int i = 0; i < 300; i++) {
        fork_and_exit();
        work(MS / 2);
    }
}
