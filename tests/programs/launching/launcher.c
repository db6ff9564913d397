/* launcher WAY PROGRAM [HINDRANCE] starts a program that way, and fails unless that ends well. */
#include "../hazards/scenario.h"
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <wordexp.h>

static void allow_reading(int rules, const char *path)
{
    struct landlock_path_beneath_attr rule = {LANDLOCK_ACCESS_FS_READ_FILE, open(path, O_PATH)};
    REQUIRE(rule.parent_fd < 0 ||
            syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0);
}

static void hinder(const char *how)
{
    if (strcmp(how, "landlock") == 0) {
        struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE};
        int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
        if (rules < 0)
            _exit(77);
        const char *const allowed[] = {"/usr", "/lib", "/etc", arguments[2]};
        for (size_t i = 0; i < LENGTH(allowed); i++)
            allow_reading(rules, allowed[i]);
        REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
        REQUIRE(syscall(SYS_landlock_restrict_self, rules, 0) == 0);
    }
    if (strcmp(how, "limit") == 0)
        REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){4 << 20, 4 << 20}) == 0);
    if (strcmp(how, "clearenv") == 0)
        clearenv();
}

static char **prepare(void)
{
    static char *words[2];
    hinder(arguments[3] ?: "");
    words[0] = arguments[2];
    return words;
}

static int to_shell[2], from_shell[2];

static void *change_variables(void *unused)
{
    REQUIRE(read(from_shell[0], &(char){0}, 1) == 1);
    REQUIRE(setenv("CHANGED", "new", 1) == 0 && unsetenv("REMOVED") == 0);
    REQUIRE(write(to_shell[1], "\n", 1) == 1);
    return unused;
}

SCENARIO(setenv_during_system)
{
    clearenv();
    REQUIRE(setenv("REMOVED", "", 1) == 0 && setenv("CHANGED", "old", 1) == 0);
    REQUIRE(pipe(to_shell) == 0 && dup2(to_shell[0], STDIN_FILENO) >= 0);
    REQUIRE(pipe(from_shell) == 0 && dup2(from_shell[1], STDOUT_FILENO) >= 0);
    pthread_t thread = start_thread(change_variables, NULL);
    REQUIRE(system("echo; read line") == 0 && pthread_join(thread, NULL) == 0);
    REQUIRE(strcmp(environ[0], "CHANGED=new") == 0 && !environ[1]);
}

SCENARIO(execve)
{
    char **words = prepare();
    REQUIRE(execve(words[0], words, environ) == 0);
}

SCENARIO(fexecve)
{
    char **words = prepare();
    REQUIRE(fexecve(open(words[0], O_RDONLY), words, environ) == 0);
}

SCENARIO(syscall)
{
    char **words = prepare();
    REQUIRE(syscall(SYS_execveat, AT_FDCWD, words[0], words, environ, 0) == 0);
}

SCENARIO(posix_spawnp)
{
    char **words = prepare();
    pid_t child;
    REQUIRE(posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0);
    require_success_of(child);
}

SCENARIO(system)
{
    char **words = prepare(), **before = environ;
    REQUIRE(system(words[0]) == 0 && (before || !environ));
}

SCENARIO(popen)
{
    char **words = prepare(), **before = environ;
    REQUIRE(pclose(popen(words[0], "r")) == 0 && (before || !environ));
}

SCENARIO(wordexp)
{
    char command[4096];
    wordexp_t result;
    snprintf(command, sizeof command, "$(%s && echo done)", prepare()[0]);
    REQUIRE(wordexp(command, &result, WRDE_SHOWERR) == 0 && result.we_wordc == 1);
}

/* The filter kills the first call that the sampler would make for a timer. */
SCENARIO(vfork_into_a_sandbox)
{
    struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_create, 0, 1),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    char **words = prepare();
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0) {
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(filter), filter});
        _exit(execv(words[0], words));
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    require_success_of(child);
    work(50 * MS);
}

#ifdef WITH_PIDFD
__typeof__(posix_spawn) pidfd_spawn;

SCENARIO(pidfd_spawn)
{
    char **words = prepare();
    int fd;
    siginfo_t ending;
    REQUIRE(pidfd_spawn(&fd, words[0], NULL, NULL, words, (char *[]){NULL}) == 0);
    REQUIRE(waitid(P_PIDFD, fd, &ending, WEXITED) == 0 && ending.si_status == 0);
}
#endif

SCENARIO(forks)
{
    for (int i = 0; i < 1000; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        require_success_of(child);
    }
}
