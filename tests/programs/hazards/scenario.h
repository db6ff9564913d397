/* A program here runs the scenario that its first argument names, and exits 0 if all was well. */
#pragma once
#include "../workloads/truth.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS INT64_C(1000000)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno);      \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

struct scenario {
    const char *name;
    void (*run)(void);
    struct scenario *next;
};
static struct scenario *scenarios;
static char **arguments;

#define SCENARIO(name)                                                                             \
    static void scenario_##name(void);                                                             \
    __attribute__((constructor)) static void list_##name(void)                                     \
    {                                                                                              \
        static struct scenario entry = {#name, scenario_##name, NULL};                             \
        entry.next = scenarios;                                                                    \
        scenarios = &entry;                                                                        \
    }                                                                                              \
    static void scenario_##name(void)

WORKER(work)

/* Like work, but reads its clock too seldom to give the scheduler any ideas. */
NOINLINE __attribute__((unused)) static void compute(int64_t ns)
{
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    do {
        for (volatile int i = 0; i < 10000000; i++) {
        }
    } while (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start < ns);
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void *work_100_ms(void *unused)
{
    work(100 * MS);
    return unused;
}

static inline void require_success_of(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static inline sigset_t only(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static inline void handle(int signal, void (*handler)(int), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigfillset(&action.sa_mask);
    REQUIRE(sigaction(signal, &action, NULL) == 0);
}

static inline long status_kb(const char *field)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field)) != 0) {
    }
    fclose(status);
    return strtol(line + strlen(field), NULL, 10);
}

int main(int argc, char **argv)
{
    arguments = argv;
    for (struct scenario *scenario = scenarios; argc > 1 && scenario; scenario = scenario->next)
        if (strcmp(scenario->name, argv[1]) == 0) {
            scenario->run();
            return 0;
        }
    return 2;
}
