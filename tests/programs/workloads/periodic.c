/* A control loop that wakes every 4 ms, in step with a 250 Hz or 1000 Hz kernel tick.
 * argv[1] shifts its phase, in microseconds. Exits 1 if a sleep is interrupted. */
#include "truth.h"
#include <stdlib.h>

WORKER(sense)
WORKER(plan)
WORKER(act)

int main(int argc, char **argv)
{
    const int64_t period = 4000000;
    int64_t next =
        clock_ns(CLOCK_MONOTONIC) / period * period + (argc > 1 ? atoi(argv[1]) : 0) * 1000LL;
    int interrupted = 0;
    for (int i = 0; i < 1500; i++) {
        next += period;
        struct timespec wake = {next / 1000000000, next % 1000000000};
        interrupted += clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) != 0;
        sense(200000);
        plan(600000);
        act(200000);
    }
    PRINT_TRUTH(sense);
    PRINT_TRUTH(plan);
    PRINT_TRUTH(act);
    return interrupted != 0;
}
