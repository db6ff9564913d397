/* A worker that takes the name of each job, in one of the ways there are, and is "idle" between. */
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

static const char *way;

static void take_name(const char *name)
{
    if (strcmp(way, "prctl") == 0)
        prctl(PR_SET_NAME, name);
    else
        pthread_setname_np(pthread_self(), name);
}

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define JOB(name)                                                                                  \
    __attribute__((noinline)) static void name(long ms)                                            \
    {                                                                                              \
        take_name(#name);                                                                          \
        for (long end = cpu_ms() + ms; cpu_ms() < end;)                                            \
            for (volatile int i = 0; i < 20000; i++) {                                             \
            }                                                                                      \
        take_name("idle");                                                                         \
    }
JOB(compact)
JOB(flush)

static void *work(void *unused)
{
    for (int round = 0; round < 5; round++) {
        compact(45);
        flush(15);
    }
    return unused;
}

int main(int argc, char **argv)
{
    way = argv[argc - 1];
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    return pthread_join(worker, NULL);
}
