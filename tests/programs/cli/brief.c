/* Stands for a user's program where no arguments can be given: it uses the CPU briefly. */
#include <time.h>

#ifndef MILLISECONDS
#define MILLISECONDS 100
#endif

static volatile double sink;

__attribute__((noinline)) static void work(void)
{
    for (int i = 0; i < 100000; i++)
        sink += 1;
}

int main(void)
{
    while (clock() < MILLISECONDS * (CLOCKS_PER_SEC / 1000))
        work();
    return 0;
}
