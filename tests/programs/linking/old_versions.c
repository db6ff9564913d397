/* Calls glibc as a program built for its first release does. The old condition variable is one
 * pointer and the old timer one int, so today's functions would write past them. */
#include "../hazards/scenario.h"
#include <spawn.h>

#ifndef UNVERSIONED
#define OLD(function) __asm__(".symver " #function ", " #function "@GLIBC_2.2.5")
OLD(pthread_cond_init);
OLD(pthread_cond_timedwait);
OLD(timer_create);
OLD(pthread_kill);
OLD(posix_spawn);
#endif

static void *end_at_once(void *unused)
{
    return unused;
}

SCENARIO(call)
{
    static const char zeros[64];
    static struct {
        void *condition;
        char after[64];
    } waited;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_cond_init((void *)&waited, NULL);
    REQUIRE(pthread_cond_timedwait((void *)&waited, &mutex, &(struct timespec){1, 0}) == ETIMEDOUT);
    REQUIRE(memcmp(waited.after, zeros, sizeof zeros) == 0);

    int timer[2] = {-1, 77};
    REQUIRE(timer_create(CLOCK_MONOTONIC, NULL, (void *)timer) == 0 && timer[1] == 77);

    pthread_t ended = start_thread(end_at_once, NULL);
    for (int tries = 0; pthread_kill(ended, 0) != ESRCH; tries++)
        REQUIRE(tries < 10000 && usleep(1000) == 0);

    /* The old one gives a file without "#!" to the shell. */
    pid_t child;
    REQUIRE(posix_spawn(&child, arguments[2], NULL, NULL, arguments + 2, environ) == 0);
    require_success_of(child);
    work(50 * MS);
}
