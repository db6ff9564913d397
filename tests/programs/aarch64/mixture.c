/* Passes through frames of every kind: leaves, large and variable ones, callbacks, stubs, the vDSO,
 * signal handlers and threads. Each function has one caller, so a wrong stack shows. */
#include "../workloads/truth.h"
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#ifndef TEXT_BYTES
#define TEXT_BYTES 6000
#endif

enum { COUNT = 64 };
static volatile long sink;

NOINLINE static int leaf(int a, int b)
{
    return (a > b) - (a < b);
}

NOINLINE static int compare(const void *a, const void *b)
{
    int order = leaf(*(const int *)a, *(const int *)b);
    sink++;
    return order;
}

NOINLINE static void variable_frame(int count)
{
    int numbers[count];
    for (int i = 0; i < count; i++)
        numbers[i] = i * 7919 % count;
    qsort(numbers, count, sizeof *numbers, compare);
    sink += numbers[0];
}

NOINLINE static void large_frame(void)
{
    char text[TEXT_BYTES];
    sink += snprintf(text, sizeof text, "%ld %f", sink, (double)sink / 3);
    variable_frame(COUNT + (int)strlen(text) % 2);
    sink++;
}

NOINLINE static void on_signal(int signal)
{
    for (int i = 0; i < 50; i++)
        sink += clock_ns(CLOCK_MONOTONIC) % signal;
}

NOINLINE static void *rounds(void *unused)
{
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 400000000) {
        large_frame();
        raise(SIGUSR1);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    signal(SIGUSR1, on_signal);
    rounds(NULL);
    return pthread_create(&thread, NULL, rounds, NULL) || pthread_join(thread, NULL);
}
