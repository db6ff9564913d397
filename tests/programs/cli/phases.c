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

static long cpu_ms(void)
{
    return clock() / (CLOCKS_PER_SEC / 1000);
}

__attribute__((noinline)) static void early(long until_ms)
{
    while (phase == 0 && cpu_ms() < until_ms)
        for (int i = 0; i < 100000; i++)
            sink += 1;
}

__attribute__((noinline)) static void late(long until_ms)
{
    while (phase <= 1 && cpu_ms() < until_ms)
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
    early(argc > 1 ? strtol(argv[1], NULL, 10) : service_ms);
    late(cpu_ms() + (argc > 2 ? strtol(argv[2], NULL, 10) : argc > 1 ? 0 : service_ms));
    return 0;
}
