/* What one sample costs the program: spins at a given stack depth and prints the median length,
 * in nanoseconds, of the pauses it suffers. Run it at 4000 Hz or more, so that samples outnumber
 * other interrupts.
 *   stolen DEPTH       under a profiler
 *   stolen DEPTH HZ    the floor: its own timer and an empty handler */
#include "truth.h"
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PAUSES = 400000, SHORTEST_PAUSE_NS = 700 };
static int64_t pauses[MAX_PAUSES];
static int pause_count;

NOINLINE static void spin(void)
{
    int64_t last = clock_ns(CLOCK_MONOTONIC), end = last + 1000000000;
    while (last < end) {
        int64_t now = clock_ns(CLOCK_MONOTONIC);
        if (now - last > SHORTEST_PAUSE_NS && pause_count < MAX_PAUSES)
            pauses[pause_count++] = now - last;
        last = now;
    }
}

NOINLINE static int descend(int depth)
{
    volatile char frame[96] = {1};
    if (depth)
        descend(depth - 1);
    else
        spin();
    return frame[0];
}

static void do_nothing(int signal)
{
    (void)signal;
}

static void arm_floor_timer(int hz)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    struct timespec period = {0, 1000000000 / hz};
    timer_t timer;
    event._sigev_un._tid = gettid();
    signal(SIGPROF, do_nothing);
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}

static int ascending(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        arm_floor_timer(atoi(argv[2]));
    descend(argc > 1 ? atoi(argv[1]) : 32);
    qsort(pauses, pause_count, sizeof *pauses, ascending);
    printf("pauses %d median_ns %lld\n", pause_count, (long long)pauses[pause_count / 2]);
}
