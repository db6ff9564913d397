/* What a program owns and a profiler must leave alone: descriptors, errno and limits. */
#include "scenario.h"
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

SCENARIO(descriptors)
{
    for (int fd = 3; fd < 64; fd++)
        REQUIRE(fcntl(fd, F_GETFD) == -1);
    closefrom(3);
    int pipe_ends[2];
    REQUIRE(pipe2(pipe_ends, O_NONBLOCK) == 0 && pipe_ends[0] == 3 && pipe_ends[1] == 4);
    REQUIRE(write(4, "mine", 4) == 4);
    pthread_join(start_thread(work_100_ms, NULL), NULL);
    char text[16];
    REQUIRE(read(3, text, sizeof text) == 4 && memcmp(text, "mine", 4) == 0);
    REQUIRE(dup(0) == 5);
}

SCENARIO(errno_kept)
{
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 300 * MS) {
        REQUIRE(read(-1, NULL, 0) == -1);
        for (int i = 0; i < 10000; i++)
            REQUIRE(*(volatile int *)&errno == EBADF);
        errno = EDOM;
        REQUIRE(usleep(0) == 0 && errno == EDOM);
    }
}

SCENARIO(address_limit)
{
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){256 << 20, 256 << 20}) == 0);
    void *volatile block = malloc(200 << 20);
    REQUIRE(block);
    work(100 * MS);
}

SCENARIO(locked_memory)
{
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    work(100 * MS);
    REQUIRE(status_kb("VmLck:") > 1000 && status_kb("VmRSS:") < 20000);
}

static int timer_count(void)
{
    char line[256];
    int count = 0;
    FILE *timers = fopen("/proc/self/timers", "r");
    REQUIRE(timers);
    while (fgets(line, sizeof line, timers))
        count += strncmp(line, "ID:", 3) == 0;
    fclose(timers);
    return count;
}

static void *end_somehow(void *way)
{
    work(MS / 10);
    if ((uintptr_t)way == 1)
        pthread_exit(NULL);
    if ((uintptr_t)way == 2)
        pause();
    return NULL;
}

SCENARIO(churn)
{
    int timers = timer_count();
    long resident_kb = 0;
    for (int round = 0; round < 100; round++) {
        pthread_t threads[30];
        for (uintptr_t i = 0; i < LENGTH(threads); i++)
            threads[i] = start_thread(end_somehow, (void *)(i % 3));
        for (size_t i = 0; i < LENGTH(threads); i++) {
            if (i % 3 == 2)
                pthread_cancel(threads[i]);
            pthread_join(threads[i], NULL);
        }
        resident_kb = round == 10 ? status_kb("RssAnon:") : resident_kb;
    }
    REQUIRE(timer_count() == timers);
    REQUIRE(status_kb("RssAnon:") < resident_kb + 4096);
}

SCENARIO(no_timers_left)
{
    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
    pthread_join(start_thread(work_100_ms, NULL), NULL);
    work(100 * MS);
}

NOINLINE static unsigned wander(unsigned path, int depth)
{
    volatile unsigned kept = path;
    if (depth == 0)
        work(MS / 50);
    else if (path & 1)
        kept += wander(path / 2, depth - 1) * 3;
    else
        kept ^= wander(path / 2, depth - 1);
    return kept;
}

/* Ever new stacks, to fill any recording. */
SCENARIO(varied)
{
    for (unsigned path = 1; clock_ns(CLOCK_THREAD_CPUTIME_ID) < 500 * MS; path = path * 69069 + 1)
        wander(path >> 8, 20);
    PRINT_TRUTH(work);
}

static void *die_holding(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

SCENARIO(robust_mutex)
{
    pthread_mutex_t mutex;
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &robust);
    pthread_join(start_thread(die_holding, &mutex), NULL);
    REQUIRE(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_unlock(&mutex) == 0);
    for (int i = 0; i < 2; i++)
        REQUIRE(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
    work(50 * MS);
}
