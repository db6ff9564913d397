/* With -DFIXED, `parse` takes a quarter of the time, `verify` is new, `store` is as it was,
 * and `sort` is still there but has nothing left to do. */
#include <time.h>

static void spin(int milliseconds)
{
    clock_t end = clock() + (clock_t)milliseconds * (CLOCKS_PER_SEC / 1000);
    while (clock() < end)
        continue;
}

#define STEP __attribute__((noinline, flatten)) static void

#ifdef FIXED
STEP parse(void)
{
    spin(100);
}

STEP verify(void)
{
    spin(150);
}
#else
STEP parse(void)
{
    spin(400);
}
#endif

STEP sort(int milliseconds)
{
    if (milliseconds)
        spin(milliseconds);
}

STEP store(void)
{
    spin(200);
}

int main(void)
{
    parse();
#ifdef FIXED
    verify();
    sort(0);
#else
    sort(100);
#endif
    store();
    return 0;
}
