/* A control loop that wakes once for each of the kernel's ticks.
 * argv[1] shifts its phase, in percent of a tick. Exits 1 if a sleep is interrupted. */
#include "truth.h"
#include <stdlib.h>

WORKER(sense)
WORKER(plan)
WORKER(act)

int main(int argc, char **argv)
{
    const int64_t period = tick_ns();
    int64_t next =
        clock_ns(CLOCK_MONOTONIC) / period * period + (argc > 1 ? atoi(argv[1]) : 0) * period / 100;
    int interrupted = 0;
    for (int i = 0; i < 2000; i++) {
        next += period;
        struct timespec wake = {next / 1000000000, next % 1000000000};
        interrupted += clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) != 0;
        sense(period / 20);
        plan(period * 3 / 20);
        act(period / 20);
    }
    PRINT_TRUTH(sense);
    PRINT_TRUTH(plan);
    PRINT_TRUTH(act);
    return interrupted != 0;
}
