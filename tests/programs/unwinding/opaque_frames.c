/* A function whose frame only a table can describe, in the program or in a library. */
#include <stdlib.h>
#include <time.h>

void spin_for_good(void);

#ifndef CALLER_ONLY
static void end_if_late(void)
{
    if (clock() > CLOCKS_PER_SEC / 10)
        exit(0);
}

/* It is called through a pointer and never returns. */
static void spin(void)
{
    void (*volatile check)(void) = end_if_late;
    for (volatile unsigned turns = 1;; turns++)
        if (turns % 1000000 == 0)
            check();
}

/* gcc describes this frame with expressions. */
__attribute__((noinline)) void spin_for_good(void)
{
    volatile int size = 100;
    volatile char aligned[64] __attribute__((aligned(64))) = {0}, variable[size];
    void (*volatile next)(void) = spin;
    variable[0] = aligned[0];
    next();
    aligned[0] = variable[0];
}
#endif

#ifndef LIBRARY
int main(void)
{
    spin_for_good();
    return 1;
}
#endif
