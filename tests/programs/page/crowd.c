/* A thousand busy threads, and one stack a thousand calls deep. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 1000, DEPTH = 1000 };

__attribute__((noinline)) static void spin(long nanoseconds)
{
    struct timespec now = {0};
    while (now.tv_sec * 1000000000 + now.tv_nsec < nanoseconds)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
}

static void *serve(void *number)
{
    char name[16];
    snprintf(name, sizeof name, "crowd-%ld", (long)number);
    pthread_setname_np(pthread_self(), name);
    spin(1000000);
    return NULL;
}

__attribute__((noinline)) static void bottom(void)
{
    spin(1500000000);
    __asm__ volatile(""); /* keeps that from being a tail call */
}

__attribute__((noinline)) static int descend(int levels)
{
    volatile int kept = levels;
    if (levels > 0)
        descend(levels - 1);
    else
        bottom();
    return kept;
}

int main(void)
{
    for (long number = 0; number < THREADS; number++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, (void *)number) != 0)
            return 1;
        pthread_join(thread, NULL);
    }
    return descend(DEPTH) != DEPTH;
}
