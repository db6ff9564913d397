/* With -DFIXED, `parse` takes a quarter of the time, `verify` is new, and `store` is as it was. */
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

STEP store(void)
{
    spin(200);
}

int main(void)
{
    parse();
#ifdef FIXED
    verify();
#endif
    store();
    return 0;
}
