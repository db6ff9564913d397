/* Uses the CPU for argv[1] milliseconds in early(), then argv[2] in late(). Without arguments it is
 * a service: it says "ready", and moves on from each of the two at a SIGUSR1. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile sig_atomic_t phase;
static volatile double sink;

static void move_on(int number)
{
    (void)number;
    phase++;
}

static clock_t after(long milliseconds)
{
    return clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
}

__attribute__((noinline)) static void early(clock_t end)
{
    while (phase == 0 && clock() < end)
        for (int i = 0; i < 100000; i++)
            sink += 1;
}

__attribute__((noinline)) static void late(clock_t end)
{
    while (phase <= 1 && clock() < end)
        for (int i = 0; i < 100000; i++)
            sink -= 2;
}

int main(int argc, char **argv)
{
    const long service_ms = 60000;
    signal(SIGUSR1, move_on);
    if (argc == 1)
        puts("ready");
    fflush(stdout);
    long early_ms = argc > 1 ? strtol(argv[1], NULL, 10) : service_ms;
    long late_ms = argc > 2 ? strtol(argv[2], NULL, 10) : argc > 1 ? 0 : service_ms;
    /* Even a call that returns at once can be sampled. */
    if (early_ms)
        early(after(early_ms));
    if (late_ms)
        late(after(late_ms));
    return 0;
}
