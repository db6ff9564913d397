/* Comes and goes: it keeps one core and the memory busy for a few seconds, then rests as long.
 * Usage: neighbour SEED. It ends with its parent. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { SIZE = 64 << 20, CACHE_LINE = 64 };

static volatile char memory[SIZE];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    srand48(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    for (;;) {
        for (double end = now() + 1 + 4 * drand48(); now() < end;)
            for (int i = 0; i < SIZE; i += CACHE_LINE)
                memory[i]++;
        usleep((1 + 4 * drand48()) * 1e6);
    }
}
